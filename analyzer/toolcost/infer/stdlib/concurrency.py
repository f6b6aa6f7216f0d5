"""Tasks and threads. A coroutine is evaluated where it is called, and a future is its own result."""

from msgspec.structs import replace

from toolcost.infer import calls as calling
from toolcost.infer import containers
from toolcost.infer.causes import passing, union
from toolcost.infer.heap import Mark
from toolcost.infer.models import Call, ModelTable
from toolcost.infer.stdlib.iteration import mapped, walked
from toolcost.infer.values import NONE, Causes, Entries, Instance, Items, Seq, Value
from toolcost.model.cause import Origin, Place

calls = ModelTable()

_EXECUTOR = "concurrent.futures.**.{Thread,Process}PoolExecutor()"
_POOL = "multiprocessing.**.{Pool,ThreadPool}()"
FUTURE = "concurrent.futures.Future"


def _completion(call: Call) -> Causes:
    what = "the order in which tasks finish"
    return (call.machine.cause(Origin.ORDER, what, call.place, "tasks are taken as they finish here"),)


def _call_rest(call: Call, position: int) -> Value:
    rest = Call(call.machine, call.place, Items(call.args.items[position + 1 :]), call.keywords)
    return calling.call_value(call.machine, call.arg(position), rest)


def _future(call: Call, result: Value) -> Value:
    return call.machine.instance(FUTURE, call.place, result)


def awaited(value: Value) -> Value:
    return value.args[0] if isinstance(value, Instance) and value.library == FUTURE else value


@calls(
    "asyncio.{run,wait_for,shield,create_task,ensure_future}",
    "asyncio.*.{run_until_complete,create_task}",
    "contextlib.*ExitStack().enter{,_async}_context",
)
def _same(call: Call) -> Value:
    return call.arg(0)


@calls("asyncio.gather")
def _gather(call: Call) -> Value:
    return call.machine.seq(call.args, call.place)


@calls("{asyncio,concurrent.futures}.as_completed")
def _as_completed(call: Call) -> Value:
    contents = walked(call)
    causes = _completion(call) if contents.several else ()
    return call.machine.seq(replace(contents, causes=union(contents.causes, causes)), call.place)


@calls("{asyncio,concurrent.futures}.wait")
def _wait(call: Call) -> Value:
    done = mapped(walked(call), lambda task: _future(call, awaited(task)))
    sets: list[Value] = [containers.new_set(call.machine, contents, call.place) for contents in (done, Items())]
    return call.machine.seq(sets, call.place, "tuple")


@calls("asyncio.to_thread", "anyio.{run,to_thread.run_sync}", "{starlette,fastapi}.concurrency.run_in_threadpool")
def _in_thread(call: Call) -> Value:
    return _call_rest(call, 0)


@calls("asyncio.*.run_in_executor")
def _in_executor(call: Call) -> Value:
    return _call_rest(call, 1)


@calls(f"{_EXECUTOR}.submit")
def _submit(call: Call) -> Value:
    start = call.machine.heap.mark()
    result = _call_rest(call, 0)
    _raced(call, start)
    return _future(call, result)


@calls(f"{FUTURE}().result")
def _result(call: Call) -> Value:
    return awaited(call.this)


@calls(f"{_EXECUTOR}.map", f"{_POOL}.{{map,imap,imap_unordered}}")
def _map(call: Call) -> Value:
    start = call.machine.heap.mark()
    results = mapped(walked(call, 1), lambda value: calling.invoke(call.machine, call.arg(0), call.place, value))
    _raced(call, start)
    causes = _completion(call) if call.method == "imap_unordered" else ()
    return call.machine.seq(replace(results, causes=union(results.causes, causes)), call.place)


@calls("threading.Thread().start")
def _start(call: Call) -> Value:
    thread = call.receiver
    assert isinstance(thread, Instance)
    given = Call(call.machine, call.place, keywords=thread.fields.value)
    args = containers.iterate(call.machine, given.get("args") or call.machine.seq([], call.place), call.place)
    start = call.machine.heap.mark()
    calling.call_value(call.machine, given.get("target") or call.unknown(), Call(call.machine, call.place, args))
    _raced(given, start, thread.place)
    return NONE


def _raced(call: Call, start: Mark, place: Place | None = None) -> None:
    """What several threads add to one container lands in the order in which they happen to run."""
    machine, place = call.machine, place or call.place
    cause = machine.cause(Origin.ORDER, "the order in which threads run", place, "threads are started here")
    for cell, old in machine.heap.overwritten(start).items():
        if isinstance(old, Items | Entries) and not (isinstance(cell, Seq) and cell.kind == "set"):
            size = (
                len(cell.value.items) - len(old.items)
                if isinstance(old, Items)
                else len(cell.value.known) - len(old.known)
            )
            if size > 0 and (
                (size > 1 and call.method == "map") or machine.memos.get(("raced", cell)) or machine.frame.guards
            ):
                causes = union(cell.value.causes, passing((cause,), cell.place, "added to here"))
                machine.heap.write(cell, replace(cell.value, causes=causes), cell.place)
            machine.memos["raced", cell] = size > 0
