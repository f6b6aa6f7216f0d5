"""Finds and reads the settings file."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from toolcost.config.problems import first_problem, stray_key
from toolcost.config.settings import Settings, nearest_place
from toolcost.model.cause import Place
from toolcost.model.errors import ToolcostError

_SECTION = ("tool", "toolcost")
_KEY_PART = r"""[\w-]+|"[^"]*"|'[^']*'"""
_KEY_LINE = re.compile(rf"\s*(?P<header>\[)?\s*(?P<key>(?:{_KEY_PART})(?:\s*\.\s*(?:{_KEY_PART}))*)\s*(?(header)\]|=)")


def load_settings(root: Path) -> Settings:
    """The settings in the root's toolcost.toml, else in its pyproject.toml, else the defaults."""
    if (root / "toolcost.toml").is_file():
        return _read(root / "toolcost.toml", ())
    if (root / "pyproject.toml").is_file():
        return _read(root / "pyproject.toml", _SECTION)
    return Settings()


def settings_file(folder: Path) -> Path | None:
    """The file that would give this folder settings if it were the root. It is not parsed, so it may be broken."""
    if (folder / "toolcost.toml").is_file():
        return folder / "toolcost.toml"
    shared = folder / "pyproject.toml"
    return shared if shared.is_file() and b"[tool.toolcost" in shared.read_bytes() else None


def _read(path: Path, section: tuple[str, ...]) -> Settings:
    try:
        text = path.read_text(encoding="utf-8-sig")
        data: Any = tomllib.loads(text)
    except (OSError, ValueError, RecursionError) as error:
        raise ToolcostError(f"{path.name} cannot be read as UTF-8 TOML: {error}") from None
    _refuse_wrong_header(data, path.name, section)
    for key in section:
        data = data.get(key, {}) if isinstance(data, dict) else {}
    places = _places(text, path.name, section)
    try:
        return Settings.from_file(data, path.name, places)
    except ValidationError as error:
        keys, problem = first_problem(error)
        place = nearest_place(places, keys + stray_key(error))
        where = f"{path.name}:{place.line}" if place else path.name
        raise ToolcostError(": ".join(filter(None, [where, ".".join(keys), problem]))) from None


def _refuse_wrong_header(data: dict[str, Any], file: str, section: tuple[str, ...]) -> None:
    tools = data["tool"] if isinstance(data.get("tool"), dict) else {}
    if not section and (tools or "toolcost" in data):
        raise ToolcostError(f"{file}: its keys stand at the top of the file, with no [tool.toolcost] header")
    for header in [*data, *(f"tool.{key}" for key in tools if key != "toolcost")]:
        if section and re.fullmatch(r"(tool\.)?tool[-_]?cost", header, re.IGNORECASE):
            raise ToolcostError(f"{file}: [{header}] is not read; write [tool.toolcost]")


def _places(text: str, file: str, section: tuple[str, ...]) -> dict[tuple[str, ...], Place]:
    """The first line of each key and table in the section, which tomllib does not keep."""
    places: dict[tuple[str, ...], Place] = {}
    table: tuple[str, ...] = ()
    for number, line in enumerate(text.split("\n"), 1):
        if not (found := _KEY_LINE.match(line)):
            continue
        keys = tuple(part.strip("\"'") for part in re.findall(_KEY_PART, found["key"]))
        if found["header"]:
            table, keys = keys, ()
        keys = table + keys
        if keys[: len(section)] == section:
            place = Place(file, number, len(line) - len(line.lstrip()) + 1, number, len(line.rstrip()) + 1)
            for size in range(len(section), len(keys) + 1):
                places.setdefault(keys[len(section) : size], place)
    return places
