# why: The shared policy has its own breakpoint and the caller's name follows it in a second block.
# source: https://github.com/NousResearch/hermes-agent/issues/68191
import os

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from support import POLICY, converse


def chat(request: Request):
    system = [
        {"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}},
        {"type": "text", "text": f"You are talking to {request.query_params['customer']}."},
    ]
    return PlainTextResponse(converse(system, request.query_params["question"]))


app = Starlette(routes=[Route("/chat", chat)])

if __name__ == "__main__":
    query = f"customer={os.environ['CASE_USER']}&question=Where+is+my+order"
    print(chat(Request({"type": "http", "query_string": query.encode()})).body)
