import textwrap

import pytest
from click.testing import CliRunner

from toolcost import cli


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def project(tmp_path, monkeypatch):
    """`project({path: content})` writes files into a scratch project, the current folder, and returns its root.

    Text is dedented and loses its leading newlines; bytes are written as they are; None deletes the file.
    """
    root = tmp_path / "project"
    root.mkdir()
    monkeypatch.chdir(root)

    def write(files):
        for name, content in files.items():
            path = root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(
                    content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
                )
        return root

    return write


@pytest.fixture
def run(monkeypatch):
    """`run("check", "--format", "json")` runs the command in this process and returns click's Result."""
    monkeypatch.setattr(cli, "SHOW_TRACEBACKS", True)
    return lambda *args, **options: CliRunner().invoke(
        cli.main, list(map(str, args)), catch_exceptions=False, **options
    )
