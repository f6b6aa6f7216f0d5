from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


class Kitchen:
    def __init__(self):
        self.tools = [
            StructuredTool.from_function(self.stock),
            StructuredTool.from_function(self.order, name="reorder"),
        ]
        self.model = ChatOpenAI(model="gpt-5.6-sol").bind_tools(self.tools)

    def stock(self, item: str):
        """Count what is left."""

    def order(self, item: str, boxes: int = 1):
        """Order more."""

    def think(self, state):
        return {"messages": [self.model.invoke(state["messages"])]}


kitchen = Kitchen()
graph = StateGraph(MessagesState).add_node("think", kitchen.think).add_node(ToolNode(kitchen.tools))
graph.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
graph.compile().invoke({"messages": [("user", "Is there flour?")]})
