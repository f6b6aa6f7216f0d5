# why: The instructions callback runs before every model call and puts an ISO timestamp above the policy.
# source: https://github.com/BasedHardware/omi/pull/7984
import datetime as dt

from agents import Agent, Runner, function_tool

POLICY = (
    "Check the order before you promise anything. Refunds above the limit need the approval of a supervisor. " * 400
)


@function_tool
def find_order(order_id: str) -> str:
    """Look up an order."""
    return f"No record for {order_id}."


@function_tool
def issue_refund(order_id: str) -> str:
    """Refund an order."""
    return f"No record for {order_id}."


def local_time():
    return dt.datetime.now().astimezone().isoformat()  # expect: volatile-prefix


def instructions(context, agent):
    return "\n\n".join([f"You are {agent.name}.", f"Local time: {local_time()}", POLICY])


support = Agent(
    name="Support", model="gpt-5.4", instructions=instructions, tools=[find_order, issue_refund]
)  # expect-note: volatile-cache-key

if __name__ == "__main__":
    print(Runner.run_sync(support, "Where is order 1042?").final_output)
