"""Runs a small program against a fake `openai`, and tells what it did, order aside."""

import contextlib
import io
import json
import os
import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock


def behaviour(root, log):
    """The words of each request, what `main.py` printed, and the type of the exception that ended it."""
    requests, printed, error = [], io.StringIO(), None

    def create(**request):
        requests.append(sorted(re.findall(r"\w+|\S", request["messages"][0]["content"])))
        log.write_text(json.dumps(request))

    client = SimpleNamespace(chat=SimpleNamespace(completions=SimpleNamespace(create=create)))
    with (
        mock.patch.dict(sys.modules, openai=SimpleNamespace(OpenAI=lambda: client)),
        mock.patch.dict(os.environ, REC=str(log)),
        mock.patch.multiple(sys, path=[str(root), *sys.path], path_importer_cache={}, dont_write_bytecode=True),
        contextlib.chdir(root),
        contextlib.redirect_stdout(printed),
    ):
        try:
            runpy.run_path("main.py")
        except Exception as raised:
            error = type(raised)
    return requests, printed.getvalue(), error


def contents(root):
    return {path.relative_to(root): path.read_bytes() for path in Path(root).rglob("*") if path.is_file()}
