"""Tables in the settings that a user would expect to apply to a run, and that do not."""

from collections.abc import Iterator
from datetime import UTC, datetime
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import NamedTuple

from toolcost.analysis import Analysis
from toolcost.config import SettingsFile
from toolcost.cost.prices import find_listing, spelling
from toolcost.model.cause import Place
from toolcost.model.paths import is_under
from toolcost.model.request import Request
from toolcost.results.place import shown_path


class IdleTable(NamedTuple):
    key: str
    place: Place
    message: str
    help: str
    spoils_budget: bool


def idle_tables(analysis: Analysis, *other_models: str | None, prices_too: bool = True) -> Iterator[IdleTable]:
    """Only those of files whose whole folder was analysed: any other may serve an agent that was not."""
    for file in analysis.settings_files:
        if analysis.covers(file.folder):
            yield from _idle_agents(file, analysis)
            yield from _idle_prices(file, analysis, other_models) if prices_too else ()


def idle_settings(analysis: Analysis, *other_models: str | None) -> tuple[str, ...]:
    return tuple(
        f"{shown_path(table.place.path, analysis.root)}:{table.place.line}: {table.message} {table.help}"
        for table in idle_tables(analysis, *other_models)
    )


def _idle_agents(file: SettingsFile, analysis: Analysis) -> Iterator[IdleTable]:
    for key in file.unmatched_tables(analysis.agent_keys):
        budgeted = file.top.agents[key].has_budget
        agents = [x for x in analysis.requests if x.code.place and is_under(x.code.place.path, file.folder)]
        nearest = [x.code.name for x in agents if _names_sending_code(key, x)] or get_close_matches(
            key, [x.code.name for x in agents], 1
        )
        yield IdleTable(
            key,
            file.place_of("agents", key),
            f"The settings for {key!r} match no agent{', so their budget is not enforced' * budgeted}.",
            f"Did you mean {nearest[0]!r}?" if nearest else "Use a name from the list of agents, or remove them.",
            budgeted,
        )


def _names_sending_code(key: str, agent: Request) -> bool:
    """A table may be named for the code that sends the request, where the agent is named for what gives its prompt."""
    path, _, name = key.rpartition("::")
    hops = [(hop.place.path, hop.note) for hop in agent.code.route]
    hops += [(sent.code.place.path, sent.code.sent_by) for sent in agent.as_sent if sent.code.place]
    name = name.partition("#")[0]
    return any(
        (name in (function, function.rpartition(".")[2]) and fnmatchcase(file, path or "*")) or fnmatchcase(file, key)
        for file, function in hops
    )


def _idle_prices(file: SettingsFile, analysis: Analysis, other_models: tuple[str | None, ...]) -> Iterator[IdleTable]:
    if not file.top.prices:
        return
    requests = [
        request
        for request in analysis.requests
        if request.code.place and is_under(request.code.place.path, file.folder)
    ]
    models = list(dict.fromkeys(filter(None, [*other_models, *(request.model for request in requests)])))
    budgeted = any(
        table.has_budget
        for other in analysis.settings_files
        if is_under(other.folder, file.folder) or is_under(file.folder, other.folder)
        for _, table in other.tables()
    )
    for key, table in file.top.prices.items():
        if spelling(key) in map(spelling, models):
            continue
        listed = _listed_name(key)
        meant = [model for model in models if listed and _listed_name(model) == listed]
        meant = meant or ([] if listed else get_close_matches(key, models, n=1))
        yield IdleTable(
            f"prices {key}",
            file.place_of("prices", key),
            f"The prices for {key!r} match no agent's model, so they were not used.",
            f"Did you mean {meant[0]!r}?" if meant else "Use a model's name from the list of agents, or remove them.",
            # The rates of a known model that nobody calls yet are no mistake. Any other may be a misspelling.
            budgeted and bool(meant or not (listed or table.like)),
        )


def _listed_name(model: str) -> str | None:
    listing = find_listing(None, "", model, datetime.now(UTC).date())
    return listing.name if listing else None
