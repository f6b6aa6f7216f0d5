"""A small agent in three files, and the edits that break it."""

AGENT = """\
import anthropic

from prompts import system
from tools import TOOLS


def support(question):
    messages = [{"role": "user", "content": question}]
    for _ in range(10):
        reply = anthropic.Anthropic().messages.create(
            model="claude-sonnet-4-6",
            max_tokens=500,
            system=[{"type": "text", "text": system(), "cache_control": {"type": "ephemeral"}}],
            tools=TOOLS,
            messages=messages,
            cache_control={"type": "ephemeral"},
        )
        if reply.stop_reason != "tool_use":
            return reply
        messages.append({"role": "assistant", "content": reply.content})
        messages.append({"role": "user", "content": "Go on."})
"""

PROMPTS = """\
from datetime import datetime

POLICY = "Look an order up before you promise anything about it. " * 400


def system():
    now = "a working day"
    return f"It is {now}. {POLICY}"
"""
CLOCK = PROMPTS.replace('"a working day"', "datetime.now()")
CLOCK_LINE = 7

TOPICS = "orders parcels invoices refunds stock prices reviews coupons suppliers stores staff repairs"


def tools(count=2):
    """A list with one tool on each line."""
    entries = [
        {"name": topic, "description": f"Search {topic}. " * 20, "input_schema": {"type": "object"}}
        for topic in TOPICS.split()[:count]
    ]
    return "TOOLS = [\n" + "".join(f"    {entry},\n" for entry in entries) + "]\n"


UNORDERED_TOOLS = """\
NAMES = {"orders", "parcels", "invoices", "refunds", "stock", "prices"}
TOOLS = [{"name": name, "description": name, "input_schema": {"type": "object"}} for name in NAMES]
"""

SOUND = {"agent.py": AGENT, "prompts.py": PROMPTS, "tools.py": tools()}
FAULTY = SOUND | {"prompts.py": CLOCK}

SIZES = "user-tokens = 100\noutput-tokens = 100\nresult-tokens = 100\n"
USAGE = "runs-per-day = 10_000\n" + SIZES

POLICY = "Look an order up before you promise anything about it.\n" * 300
READS_POLICY = 'from pathlib import Path\nsystem = lambda: (Path(__file__).parent / "policy.md").read_text()\n'
FROM_FILE = SOUND | {"prompts.py": READS_POLICY, "policy.md": POLICY}
LFS_RULE = {".gitattributes": "*.md filter=lfs diff=lfs merge=lfs -text\n"}


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def service(name, settings="", files=SOUND):
    """The agent under this name, in a project of its own."""
    own = {"agent.py": AGENT.replace("support", name), "pyproject.toml": f"[tool.toolcost]\n{settings}\n"}
    return under(f"services/{name}", files | own)
