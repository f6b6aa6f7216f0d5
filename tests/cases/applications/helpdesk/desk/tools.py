from abc import ABC, abstractmethod


class Tool(ABC):
    name = ""
    summary = ""

    def spec(self):
        schema = {"type": "object", "properties": {"reference": {"type": "string"}}, "required": ["reference"]}
        return {"name": self.name, "description": self.summary, "schema": schema}

    @abstractmethod
    def perform(self, arguments): ...


class FindInvoice(Tool):
    name = "find_invoice"
    summary = "Look up an invoice."

    def perform(self, arguments):
        return f"No invoice matches {arguments}."


class IssueRefund(Tool):
    name = "issue_refund"
    summary = "Refund a payment."

    def perform(self, arguments):
        return f"Refunded {arguments}."


class TrackParcel(Tool):
    name = "track_parcel"
    summary = "Show where a parcel was last scanned."

    def perform(self, arguments):
        return f"No scan for {arguments}."


class Toolbox:
    def __init__(self, tools):
        self.by_name = {tool.name: tool for tool in tools}

    def specs(self):
        return [tool.spec() for tool in self.by_name.values()]

    def dispatch(self, call):
        return self.by_name[call.name].perform(call.arguments)
