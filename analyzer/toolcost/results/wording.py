"""Figures as they stand in a sentence."""

from decimal import Decimal


def dollars(amount: Decimal | float, *, signed: bool = False) -> str:
    """Whole dollars from 100 up, else cents."""
    size = abs(float(amount))
    digits = f"{size:,.0f}" if size >= 100 else f"{size:.2f}" if size >= 0.005 or not size else f"{size:.2g}"
    return f"{'-' if amount < 0 else '+' if signed else ''}${Decimal(digits.replace(',', '')):,f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
