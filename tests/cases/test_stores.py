"""Text from a store varies as its query does, or as the store does where the agent writes to it."""

import pytest

import toolcost

HEAD = """
import json, os, sqlite3, time
from pathlib import Path

import chromadb, openai, redis, settings
from langchain_chroma import Chroma
from llama_index.core import VectorStoreIndex
from mem0 import Memory
from qdrant_client import QdrantClient
from sqlalchemy import select

POLICY = "Answer from the handbook, and say which page you used. " * 300
db, cache = sqlite3.connect("app.db"), redis.Redis()
pages, index = chromadb.Client().get_collection("pages"), Chroma()
NOTES = Path(settings.HOME) / "notes.md"

def ask(system, history):
    reply = openai.chat.completions.create(model="gpt-5.4", messages=[{"role": "system", "content": system}, *history])
    history.append(reply.choices[0].message)
    return reply.choices[0].message

def work(system, history):
    while (message := ask(system, history)).tool_calls:
        history.append({"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "done"})
    return message

def one(sql, *given):
    cursor = db.cursor()
    cursor.execute(sql, given)
    return cursor.fetchone()
"""
CHAT = """
def main():
    history, name = [], input()
    first = {first}
    for _ in range(50):
        question = input()
        history.append({{"role": "user", "content": f"{{question}} {{ {newest} }}"}})
        said = {send}(f"{{POLICY}} {{ {read} }}", history).content
        {write}
"""


@pytest.fixture
def chat(project):
    def check(read="first", write="pass", *, first="''", newest="''", send="ask", files=None):
        code = CHAT.format(read=read, write=write, first=first, newest=newest, send=send)
        project({"app.py": HEAD + code, **(files or {})})
        return [(x.rule, x.severity, x.varies) for x in toolcost.check().findings]

    return check


SEARCHES = [
    "db.execute('SELECT body FROM pages WHERE body LIKE ? ORDER BY 1', (QUERY,)).fetchall()",
    "one('SELECT body FROM pages WHERE body LIKE ?', QUERY)",
    "cache.get(QUERY)",
    "pages.query(query_texts=[QUERY])['documents'][0]",
    "' '.join(x.page_content for x in index.similarity_search(QUERY))",
    "settings.tidy(index.as_retriever().invoke(QUERY))",
    "settings.session.query(settings.Page).filter_by(topic=QUERY).order_by('id').all()",
    "settings.Page.objects.filter(body__contains=QUERY).first()",
    "settings.session.scalars(select(settings.Page).where(settings.Page.body.like(QUERY)).order_by('id')).all()",
    "QdrantClient().query_points('pages', query=settings.embed(QUERY)).points",
    "Memory().search(QUERY)['results']",
    "VectorStoreIndex([]).as_retriever().retrieve(QUERY)",
]


@pytest.mark.parametrize("search", SEARCHES)
def test_hits_for_each_question_in_the_system_text_lose_the_conversation(chat, search):
    assert chat(search.replace("QUERY", "question")) == [("volatile-prefix", "error", "step")]


def test_hits_that_stay_for_the_steps_of_a_turn_vary_by_turn(chat):
    assert chat("cache.get(question)", send="work") == [("volatile-prefix", "error", "turn")]


@pytest.mark.parametrize("query", ["'rules'", "name", "time.time()"])
def test_a_query_that_stays_the_same_is_no_fault(chat, query):
    assert chat(SEARCHES[0].replace("QUERY", query)) == []


@pytest.mark.parametrize("send", ["ask", "work"])
def test_hits_in_the_newest_message_are_no_fault(chat, send):
    assert chat(newest="cache.get(question)", send=send) == []


def test_hits_ahead_of_static_text_are_one_finding(chat):
    assert chat("f'{cache.get(question)} {POLICY}'") == [("volatile-prefix", "error", "step")]


def test_a_look_up_by_the_user_alone_is_per_user(chat):
    assert chat("f'{cache.get(name)} {POLICY}'") == [("per-user-prefix", "warning", "user")]


WRITES = [
    ("NOTES.read_text()", "NOTES.write_text(said)"),
    ("open('log.txt').readlines()", "open('log.txt', 'a').write('Asked again.')"),
    ("json.load(open(settings.STATE))", "json.dump({'said': said}, open(settings.STATE, 'w'))"),
    ("open(first).read()", "print(said, file=open(first, 'a'))"),
    ("one('SELECT count(*) FROM facts')", "db.execute('INSERT INTO facts VALUES (1)')"),
    ("one('SELECT mood FROM state')", "db.execute('UPDATE state SET mood = ?', (said,))"),
    ("one('SELECT * FROM state')", "db.execute('UPDATE state SET steps = steps + 1')"),
    ("cache.lrange('facts', 0, -1)", "cache.rpush('facts', said)"),
]


@pytest.mark.parametrize(("read", "write"), WRITES)
def test_a_store_that_the_loop_writes_and_reads_again_is_a_warning(chat, read, write):
    assert chat(read, write, first="os.getenv('LOG')") == [("volatile-prefix", "warning", "step")]


@pytest.mark.parametrize("read", ["open('notes.md').read()", "''.join(open('notes.md').readlines())"])
def test_a_file_of_the_project_varies_once_it_is_written_to(chat, read):
    found = chat(read, "open('notes.md', 'a').write(said)", send="work", files={"notes.md": "Notes\n"})
    assert found == [("volatile-prefix", "warning", "turn")]


def test_a_store_that_is_read_once_or_into_the_newest_message_is_no_fault(chat):
    assert chat("first", "NOTES.write_text(said)", first="NOTES.read_text()", newest="NOTES.read_text()") == []


@pytest.mark.parametrize(
    ("read", "write"),
    [
        ("NOTES.read_text()", "NOTES.write_text('Be brief.')"),
        ("NOTES.read_text()", "(Path(settings.HOME) / 'log.md').write_text(said)"),
        ("open(settings.PATHS['a']).read()", "open(settings.PATHS['b'], 'a').write(said)"),
        ("open(f'{settings.A}/{settings.B}').read()", "open(f'{settings.A}/{settings.C}', 'a').write(said)"),
        ("one('SELECT prompt FROM agents')", "db.execute('INSERT INTO log VALUES (?)', (said,))"),
        ("one('SELECT prompt FROM agents')", "db.execute('UPDATE agents SET said = ?', (said,))"),
        ("one('SELECT prompt FROM agents')", "db.execute('INSERT OR IGNORE INTO agents VALUES (1)')"),
        ("cache.get('prompt')", "cache.set('said', said)"),
        ("cache.get('prompt')", "cache.set('prompt', 'Be brief.')"),
    ],
)
def test_a_write_that_does_not_change_what_is_read_is_no_fault(chat, read, write):
    assert chat(read, write) == []


def test_a_write_that_a_where_may_leave_out_is_a_note(chat):
    found = chat("one('SELECT body FROM facts WHERE id = 1')", "db.execute('INSERT INTO facts VALUES (?)', (said,))")
    assert found == [("volatile-prefix", "note", "step")]


def test_a_store_that_is_read_once_for_each_conversation_is_no_fault(project):
    code = """
def main():
    for task in settings.TASKS:
        said = work(NOTES.read_text() + POLICY, [{"role": "user", "content": task}])
        NOTES.write_text(said.content)
"""
    project({"app.py": HEAD + code})
    assert toolcost.check().findings == ()


@pytest.mark.parametrize(
    ("turn", "step", "varies"), [("NOTES.read_text()", "''", "turn"), ("''", "NOTES.read_text()", "step")]
)
def test_the_loop_that_holds_the_read_sets_its_pace(project, turn, step, varies):
    code = f"""
def main():
    history = []
    for question in ["One?", "Two?", "Three?"]:
        history.append({{"role": "user", "content": question}})
        system = POLICY + {turn}
        while (message := ask(system + {step}, history)).tool_calls:
            NOTES.write_text(message.content)
"""
    project({"app.py": HEAD + code})
    assert [(x.rule, x.varies) for x in toolcost.check().findings] == [("volatile-prefix", varies)]


def test_the_size_of_stored_text_stays_unresolved(chat):
    assert chat("NOTES.read_text()", "NOTES.write_text(said)")
    assert toolcost.check().agents[0].unresolved


@pytest.mark.parametrize("read", ["kept.notes()", "kept.NOTES"])
def test_a_read_that_is_kept_for_the_process_is_no_fault(chat, read):
    kept = "from functools import cache\nNOTES = open('n').read()\n@cache\ndef notes(): return open('n').read()"
    write = "open('n', 'a').write(said)"
    assert chat(read, write, first="0; import kept", files={"kept.py": kept}) == []


@pytest.mark.parametrize(
    ("load", "save"),
    [
        ("json.loads(NOTES.read_text())", "NOTES.write_text(json.dumps(history))"),
        ("[json.loads(x) for x in cache.lrange('chat', 0, -1)]", "cache.rpush('chat', json.dumps(history[-1]))"),
        (
            "[{'role': r, 'content': c} for r, c in db.execute('SELECT role, body FROM chat ORDER BY id')]",
            "db.execute('INSERT INTO chat VALUES (?)', (history[-1].content,))",
        ),
    ],
)
def test_a_history_that_is_kept_in_a_store_is_no_fault(project, load, save):
    code = f"""
def main():
    while question := input():
        history = {load}
        history.append({{"role": "user", "content": question}})
        work(POLICY, history)
        {save}
"""
    project({"app.py": HEAD + code})
    assert toolcost.check().findings == ()


@pytest.mark.parametrize(("system", "found"), [("POLICY + hits", []), ("hits + POLICY", [("volatile-prefix", "run")])])
def test_hits_for_each_task_of_a_batch_cost_only_the_static_text_behind_them(project, system, found):
    code = f"""
def main():
    for task in settings.TASKS:
        hits = cache.get(task)
        work({system}, [{{"role": "user", "content": task}}])
"""
    project({"app.py": HEAD + code})
    assert [(x.rule, x.varies) for x in toolcost.check().findings] == found


@pytest.mark.parametrize(("read", "found"), [("NOTES.read_text()", ["step"]), ("self.notes", [])])
def test_an_object_that_keeps_its_history_is_asked_again(project, read, found):
    code = f"""
class Desk:
    def __init__(self):
        self.history, self.notes = [], NOTES.read_text()

    def answer(self, question):
        self.history.append({{"role": "user", "content": question}})
        NOTES.write_text(ask(POLICY + {read}, self.history).content)
"""
    project({"app.py": HEAD + code})
    assert [x.varies for x in toolcost.check().findings] == found
