import os
from pathlib import Path

import pytest

from toolcost.source import cache as cache_module, workers
from toolcost.source.cache import Cache
from toolcost.source.project import Project


@pytest.fixture
def cache(project):
    return Cache.open(project({}))


def test_bytes_come_back_under_their_own_key_only(cache):
    cache.put(b"data", "a", b"bc")
    assert cache.get("a", b"bc") == b"data"
    assert cache.get("ab", b"c") is None
    assert Cache(cache.folder, b"another version").get("a", b"bc") is None
    assert Path(cache.folder).parent == Path(os.environ["XDG_CACHE_HOME"])


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-1], lambda data: data[:-1] + bytes([data[-1] ^ 1])]
)
def test_a_damaged_entry_is_a_miss(cache, damage):
    cache.put(b"data", "key")
    (entry,) = Path(cache.folder).iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.get("key") is None


def test_a_cache_that_cannot_be_written_does_no_harm(project, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    cache = Cache.open(project({}))
    cache.put(b"data", "key")
    cache.trim()
    assert cache.get("key") is None


@pytest.mark.parametrize("place", ["app/.cache", ".cache"])
def test_a_cache_inside_the_checked_repository_is_not_used(project, monkeypatch, place):
    root = project({".git/HEAD": "", "app/pyproject.toml": ""})
    monkeypatch.setenv("XDG_CACHE_HOME", str(root / place))
    assert Cache.open(root / "app").folder is None
    assert not (root / place).exists()


def test_trimming_keeps_what_was_used_last(cache, monkeypatch):
    monkeypatch.setattr(cache_module, "MAX_CACHE_BYTES", 2500)
    for key in "abcd":
        cache.put(bytes(1000), key)
    for entry in Path(cache.folder).iterdir():
        os.utime(entry, (0, 0))
    assert cache.get("a")
    assert cache.get("c")
    cache.trim()
    assert [key for key in "abcd" if cache.get(key)] == ["a", "c"]


def test_a_file_is_parsed_once_for_each_content(project, cache, monkeypatch):
    def value():
        return Project(root, cache=cache).module("a.py").body[0].value.value

    root = project({"a.py": "x = 1"})
    assert value() == 1
    project({"a.py": "x = 2"})
    assert value() == 2
    monkeypatch.delattr(workers, "run")
    project({"a.py": "x = 1"})
    assert value() == 1
