"""Runs the very lines that docs/replay.md shows, against a stand-in for both APIs."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.traffic.logs import claude, gpt

PAGE = Path(__file__).parents[2] / "docs/replay.md"
REPLIES = {
    "/v1/messages": {"type": "message", "content": [{"type": "text", "text": "Hi"}], "usage": {"input_tokens": 11}},
    "/v1/chat/completions": {"choices": [{"message": {"content": "Hi"}}], "usage": {"prompt_tokens": 22}},
}


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        streams = json.loads(self.rfile.read(int(self.headers["content-length"]))).get("stream")
        body = json.dumps(REPLIES[self.path])
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {body}\n\ndata: [DONE]\n\n" if streams else body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def stand_in(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        names = {"ANTHROPIC_BASE_URL": url, "OPENAI_BASE_URL": f"{url}/v1", "NO_PROXY": "*", "no_proxy": "*"}
        for name, value in (names | {"ANTHROPIC_API_KEY": "secret", "OPENAI_API_KEY": "secret"}).items():
            monkeypatch.setenv(name, value)
        yield
        server.shutdown()


def test_the_documented_recorder(project, run, stand_in):
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1], names)
    with names["claude"] as anthropic, names["gpt"] as openai:
        assert anthropic.messages.create(max_tokens=10, **claude()).content[0].text == "Hi"
        assert openai.chat.completions.create(**gpt()).choices[0].message.content == "Hi"
        assert len(list(openai.chat.completions.create(stream=True, **gpt()))) == 1

    rows = json.loads(run("replay", "requests.jsonl", "--format", "json").stdout)["requests"]
    assert [row["billed"] and row["billed"]["input_tokens"] for row in rows] == [11, 22, None]
    assert "secret" not in Path("requests.jsonl").read_text()
