from datetime import date
from decimal import Decimal

import pytest

from toolcost import ToolcostError
from toolcost.config import Increase, Settings


@pytest.mark.parametrize(
    ("field", "typed", "value"),
    [
        *[("runs_per_day", typed, 10_000) for typed in ("10,000", "10_000", "10k", "10K", " 10 k ", "1e4", 10_000.0)],
        ("runs_per_day", "1.5M", 1_500_000),
        ("runs_per_day", "10 000", 10_000),
        ("runs_per_day", "1\u202f000\u202f000", 1_000_000),
        ("active_hours", "8h", 8),
        ("active_hours", "90 minutes", Decimal("1.5")),
        ("runs_per_day", "0.5", Decimal("0.5")),
        ("user_tokens", "1.25k", 1250),
        ("input_price", "$3", 3),
        ("input_price", "3.125", Decimal("3.125")),
        ("input_price", 0.1, Decimal("0.1")),
        ("monthly_budget", "$9,000.50", Decimal("9000.50")),
        ("discount", "15%", Decimal("0.15")),
        ("discount", "0.15", Decimal("0.15")),
        ("growth", "150 %", Decimal("1.5")),
        ("hit_rate", "1", 1),
        ("cache_write", "1.25x", Decimal("1.25")),
        ("cache_read", "10%", Decimal("0.1")),
        ("ttl", "5m", 300),
        ("ttl", "1 Hour", 3600),
        ("prices_on", "2027-01-31", date(2027, 1, 31)),
        ("max_monthly_increase", "10%", Increase(Decimal("0.1"), relative=True)),
        ("max_monthly_increase", "$250", Increase(Decimal(250))),
    ],
)
def test_numbers_are_read_as_people_type_them(field, typed, value):
    assert getattr(Settings().with_flags(**{field: typed}), field) == value


@pytest.mark.parametrize(
    ("field", "typed", "cause"),
    [
        ("runs_per_day", "1,5", "ambiguous"),
        ("runs_per_day", "10.000", "ambiguous"),
        ("runs_per_day", "1.000.000", "ambiguous"),
        ("input_price", "0,125", "ambiguous"),
        ("input_price", "$3,50", "ambiguous"),
        ("discount", "15", "ambiguous"),
        ("growth", "1", "ambiguous"),
        ("hit_rate", "80", "ambiguous"),
        ("steps", "-3", "negative"),
        ("input_price", "-$3", "negative"),
        ("growth", "-5%", "negative"),
        ("runs_per_day", "inf", "not finite"),
        ("input_price", float("nan"), "not finite"),
        ("runs_per_day", "1e999", "over the limit"),
        ("steps", "20k", "over the limit of 10,000"),
        ("discount", "150%", "over the limit of 100%"),
        ("active_hours", "25", "over the limit of 24"),
        ("steps", "0", "at least 1"),
        ("steps", "2.5", "not a whole number"),
        ("steps", "$3", "not a number"),
        ("steps", "", "not a number"),
        ("steps", True, "one number"),
        ("input_price", "15%", r"not a number such as \$3"),
        ("runs_per_day", "10 20", "not a number"),
        ("model", "gpt-5,gpt-4o", "repeat --model"),
        ("model", " ", "empty"),
        ("ttl", "300", "unit of time"),
        ("prices_on", "01/02/2027", "not a date"),
        ("prices_on", "9999-12-31", "over the limit"),
    ],
)
def test_a_bad_number_names_its_flag_and_the_cause(field, typed, cause):
    with pytest.raises(ToolcostError, match=f"^--{field.replace('_', '-')}: .*{cause}"):
        Settings().with_flags(**{field: typed})
