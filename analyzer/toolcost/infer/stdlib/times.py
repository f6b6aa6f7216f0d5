"""Reading the clock."""

from datetime import UTC, datetime, timedelta
from typing import Any

from toolcost.infer.domain.values import Unknown, Value
from toolcost.infer.evaluate import clocks
from toolcost.infer.state.machine import Call, ModelTable

calls = ModelTable()

_SAME_MOMENT = frozenset({"astimezone", "to", "in_timezone", "in_tz"})
_METHODS = frozenset(
    [
        "strftime",
        "isoformat",
        "ctime",
        "date",
        "time",
        "timestamp",
        "replace",
        "weekday",
        "isoweekday",
        "isocalendar",
        "toordinal",
        "timetuple",
        "total_seconds",
        "split",
        "rsplit",
        "partition",
        "strip",
        "lstrip",
        "rstrip",
        "lower",
        "upper",
        "title",
        "removesuffix",
        "removeprefix",
        "encode",
    ]
)


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=UTC).timestamp()


@calls(
    "datetime.datetime.{now,utcnow,today}",
    "{arrow,pendulum}.{now,utcnow}",
    "django.utils.timezone.{now,localtime}",
    "pandas.Timestamp.now",
)
def _now(call: Call) -> Value:
    return clocks.read(call.machine, call.place, lambda moment: moment)


@calls("datetime.date.today", "pendulum.today", "django.utils.timezone.localdate")
def _today(call: Call) -> Value:
    return clocks.read(call.machine, call.place, datetime.date)


@calls("time.{time,monotonic,perf_counter,process_time}{,_ns}", "asyncio.*loop().time")
def _time(call: Call) -> Value:
    in_nanoseconds = call.method.endswith("_ns")
    return clocks.read(call.machine, call.place, (lambda x: int(_seconds(x) * 10**9)) if in_nanoseconds else _seconds)


def _moment(call: Call, position: int) -> Unknown | None:
    given = call.get("", position) or clocks.read(call.machine, call.place, lambda moment: moment)
    if not isinstance(given, Unknown) or not given.readings:
        return None
    moments = clocks.reread(
        given, lambda x: datetime.fromtimestamp(x, UTC) if isinstance(x, int | float) else x, call.place
    )
    return moments if isinstance(moments, Unknown) and moments.readings else None


@calls("time.{localtime,gmtime}", "datetime.{datetime,date}.{fromtimestamp,utcfromtimestamp}")
def _from_seconds(call: Call) -> Value | None:
    moment = _moment(call, 0)
    return clocks.reread(moment, datetime.date, call.place) if moment and ".date." in call.name else moment


@calls("time.{ctime,asctime}", "email.utils.formatdate")
def _ctime(call: Call) -> Value | None:
    return (moment := _moment(call, 0)) and clocks.reread(moment, datetime.ctime, call.place)


@calls("time.strftime", "datetime.datetime.strftime")
def _strftime(call: Call) -> Value | None:
    is_method = call.name.startswith("datetime")
    if (moment := _moment(call, 0 if is_method else 1)) is None:
        return None
    pattern = call.string("", int(is_method))
    return clocks.reread(moment, lambda reading: reading.strftime(pattern), call.place)


@calls("datetime.timedelta")
def _duration(call: Call) -> Value | None:
    try:
        keywords: dict[str, Any] = {str(key): clocks.steady(entry.value) for key, entry in call.keywords.known.items()}
        span = timedelta(*map(clocks.steady, call.args.values), **keywords)
    except (OverflowError, TypeError):
        return None
    return Unknown("it is a duration", call.place, readings=(span,) * len(clocks.MOMENTS))


@calls("clock.*")
def _method(call: Call) -> Value | None:
    value = call.receiver
    if not isinstance(value, Unknown) or not value.readings:
        return None
    if call.method in _SAME_MOMENT or (call.method == "replace" and set(call.keywords.known) == {"tzinfo"}):
        return value
    if call.method not in _METHODS:
        return clocks.blurred(value, call.place)
    args = [clocks.steady(argument) for argument in call.args.values]
    keywords = {str(key): clocks.steady(entry.value) for key, entry in call.keywords.known.items()}
    if call.method == "timestamp":
        return clocks.reread(value, _seconds, call.place)
    return clocks.reread(value, lambda reading: getattr(reading, call.method)(*args, **keywords), call.place)
