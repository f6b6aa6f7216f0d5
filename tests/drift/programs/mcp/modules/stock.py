class Stock:
    def count(self, sku: str, site: str = "main") -> int:
        """Units on the shelf."""


def register(server):
    server.add_tool(Stock().count, name="count_stock")

    for action in ("reserve", "release"):

        @server.tool(name=f"{action}_stock", description=f"{action.title()} units.")
        def change(sku: str, units: int = 1): ...

    server.remove_tool("release_stock")
