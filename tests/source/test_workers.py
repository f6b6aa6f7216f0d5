import io
import itertools
import os
import signal
import subprocess
import sys
import textwrap

import pytest

from toolcost.source import progress, workers


def script(root, source):
    path = root.parent / "script.py"
    path.write_text(textwrap.dedent(source))
    return [sys.executable, str(path)]


def test_answers_come_in_order():
    jobs = [bytes([number]) for number in range(20)]
    assert list(workers.run_all("binascii:hexlify", jobs)) == [job.hex().encode() for job in jobs]


def test_abandoning_one_batch_does_not_fail_the_next():
    for _ in range(10):
        answers = workers.run_all("binascii:hexlify", [b"a"] * 20)
        assert list(itertools.islice(answers, 20)) == [b"61"] * 20
        answers.close()
        assert list(workers.run_all("binascii:hexlify", [b"b"] * 20)) == [b"62"] * 20


def test_a_job_that_takes_too_much_memory_fails_alone(project, monkeypatch):
    root = project({"jobs/greedy.py": "def run(job): return bytes(2 * 10**9)[:1]"})
    monkeypatch.syspath_prepend(root / "jobs")
    workers.stop_all()
    assert workers.run("greedy:run", b"") is None
    assert workers.run("binascii:hexlify", b"a") == b"61"


def test_an_unguarded_script_runs_once_and_the_projects_code_never(project):
    root = project({"a.py": "x = 1", "libcst.py": "open('ran', 'w')"})
    source = """
        import pathlib, sys
        from toolcost.source.project import Project
        sys.path.insert(0, "")
        print(len(Project(pathlib.Path()).module("a.py").body))
    """
    done = subprocess.run(script(root, source), capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("1\n", "")
    assert not (root / "ran").exists()


def test_ctrl_c_leaves_no_worker(project):
    root = project({})
    os.mkfifo(root / "started")
    (root.parent / "endless.py").write_text(
        "import os, time\ndef run(job):\n    open('started', 'w').write(f'{os.getpid()}\\n')\n    time.sleep(90)"
    )
    source = """
        import signal
        from toolcost.source import workers
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it as ignored
        list(workers.run_all("endless:run", [b""] * 20))
    """
    command = script(root, source)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as parent:
        with open(root / "started") as started:
            worker = int(started.readline())
        parent.send_signal(signal.SIGINT)
        parent.wait(timeout=60)
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_on_a_terminal_only_and_is_wiped(monkeypatch, terminal):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    assert list(progress.counted("a", 1, "Parsed")) == ["a"]
    assert stream.getvalue() == (f"\rParsed 1 of 1 files\r{' ' * 19}\r" if terminal else "")
