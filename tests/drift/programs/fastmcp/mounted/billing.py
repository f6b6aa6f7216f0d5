from fastmcp import FastMCP

billing = FastMCP("billing")


@billing.tool("refund")
def issue_refund(invoice: str):
    """Pay an invoice back."""


@billing.tool(tags={"admin"})
def wipe():
    """Delete every invoice."""


@billing.tool
def list_invoices(year: int): ...
