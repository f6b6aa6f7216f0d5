# why: A middleware hides some tools until a tool result is in the history, so the tool list changes between steps.
# source: https://github.com/langchain-ai/deepagents/issues/4658
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

POLICY = (
    "Check the order before you promise anything. Refunds above the limit need the approval of a supervisor. " * 400
)


@tool
def find_order(order_id: str) -> str:
    """Look up an order."""
    return f"No record for {order_id}."


@tool
def issue_refund(order_id: str) -> str:
    """Refund an order."""
    return f"No record for {order_id}."


@tool
def list_items(order_id: str) -> str:
    """List the items of an order."""
    return f"No record for {order_id}."


@wrap_model_call
def look_before_acting(request, handler):
    looked = any(message.type == "tool" for message in request.messages)
    offered = [item for item in request.tools if looked or item.name != "issue_refund"]  # expect: tools-change-mid-run
    return handler(request.override(tools=offered))


agent = create_agent(
    ChatOpenAI(model="gpt-4.1"),
    tools=[find_order, issue_refund, list_items],
    system_prompt=POLICY,
    middleware=[look_before_acting],
)

if __name__ == "__main__":
    print(agent.invoke({"messages": [("user", "Where is order 1042?")]})["messages"][-1].content)
