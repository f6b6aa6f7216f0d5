"""How the settings differ from the base's, key by key."""

import json
from collections.abc import Iterator
from typing import Any

from toolcost.config import SettingsFile
from toolcost.config.settings import BUDGETS, key_of
from toolcost.jobs.check.base import Base
from toolcost.jobs.check.revision import Revision
from toolcost.model.cause import Place
from toolcost.model.paths import parent
from toolcost.results.check import SettingChange
from toolcost.results.place import Location

Keys = tuple[str, ...]


def former_file(file: SettingsFile, base: Base) -> SettingsFile | None:
    return base.revision.settings.files.of(parent(base.edits.former_path(file.path)))


def settings_changes(now: Revision, base: Base) -> Iterator[SettingChange]:
    pairs = [(file, former_file(file, base)) for file in now.analysis.settings_files]
    paired = {former for _, former in pairs}
    gone = [(now.settings.files.of(former.folder), former) for former in base.revision.analysis.settings_files]
    for file, former in [*pairs, *(pair for pair in gone if pair[1] not in paired)]:
        after, before = _values(file), _values(former)
        for keys in {**after, **before}:
            (new, new_text), (old, old_text) = (side.get(keys, (None, None)) for side in (after, before))
            if new != old:
                place = file.place_of(*keys) if file else Place(former.path if former else "")
                yield SettingChange(
                    key=".".join(keys),
                    before=old_text,
                    after=new_text,
                    raises_budget=keys[0] != "env" and keys[-1] in map(key_of, BUDGETS) and _is_raised(old, new),
                    location=Location.of(place, now.analysis.root),
                )


def _values(file: SettingsFile | None) -> dict[Keys, tuple[Any, str]]:
    """Each value as it is read, so that 10k and 10_000 are the same, and as it is written."""

    def of(table: Any, written: dict[str, Any], keys: Keys) -> Iterator[tuple[Keys, tuple[Any, str]]]:
        for key, text in written.items():
            value = table[key.strip()] if isinstance(table, dict) else getattr(table, key.replace("-", "_"))
            here = (*keys, key if isinstance(table, dict) else key_of(key))
            if isinstance(text, dict):
                yield from of(value, text, here)
            elif keys == ("env",):  # it may be a secret
                yield here, (value, "(hidden)")
            else:
                yield here, (value, json.dumps(text, ensure_ascii=False) if isinstance(text, list) else str(text))

    return dict(of(file.top, file.written, ())) if file else {}


def _is_raised(old: Any, new: Any) -> bool:
    """A limit in dollars and one in percent cannot be compared, so a switch between them may be a raise."""
    if old is None or new is None:
        return old is not None
    return bool(new > old or getattr(new, "relative", None) != getattr(old, "relative", None))
