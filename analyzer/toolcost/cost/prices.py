"""What a model's tokens cost: the list prices in genai-prices, under the user's own rates."""

import re
from datetime import UTC, date, datetime, time
from decimal import Decimal
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from toolcost.config import AgentSettings, PriceTable, Rates
from toolcost.model.request import Request
from toolcost.providers.models import Lifetime, identify

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

USUAL_READ = Decimal("0.1")
# Gemini's explicit caches, per million tokens an hour. genai-prices has no such price.
STORAGE_PRO, STORAGE_OTHER = Decimal("4.50"), Decimal("1.00")

_PRICE_LISTS = {"bedrock": "aws", "vertex": "google", "gemini": "google", "xai": "x-ai"}
_MAKERS = ("anthropic", "openai", "google", "deepseek", "x-ai", "mistral")


class Tier(Struct, frozen=True, kw_only=True):
    """Dollars per million tokens, for every token of a request with more than `above` input tokens."""

    above: int = 0
    input: Decimal
    read: Decimal
    output: Decimal | None = None
    write: Decimal | None = None  # for the default lifetime; None leaves it to the lifetime's multiple
    write_1h: Decimal | None = None

    def write_for(self, lifetime: Lifetime, default: Lifetime) -> Decimal:
        listed = self.write if lifetime.write == default.write else self.write_1h if lifetime.name == "1h" else None
        return self.input * Decimal(str(lifetime.write)) if listed is None else listed


class Listing(Struct, frozen=True, kw_only=True):
    name: str
    seller: str
    tiers: tuple[Tier, ...]
    context_window: int | None
    changes: tuple[date, ...]  # the later days on which the price changes
    by_hour: bool  # the price depends on the time of day, and the tiers hold the day's mean


class Price(Struct, frozen=True, kw_only=True):
    day: date
    tiers: tuple[Tier, ...]  # before the discount
    own: Rates
    listing: Listing | None
    storage: Decimal

    @property
    def share_paid(self) -> Decimal:
        return 1 - (self.own.discount or Decimal(0))

    def tier(self, input_tokens: int) -> Tier:
        return next(tier for tier in reversed(self.tiers) if input_tokens > tier.above or not tier.above)

    def write(self, tier: Tier, lifetime: Lifetime, default: Lifetime) -> Decimal:
        own = self.own.cache_write
        return tier.write_for(lifetime, default) if own is None else tier.input * own


def spelling(model: str) -> str:
    """The same for the ways in which one model's name is written, such as claude-sonnet-4.6 and claude-sonnet-4-6."""
    return re.sub(r"[\s._]", "-", identify(model)[1].lower())


def price_table(model: str | None, settings: AgentSettings) -> PriceTable:
    """The table under `prices` for this model, with or without its provider's prefix; else an empty one."""
    tables = {spelling(name): table for name, table in settings.prices.items()}
    tables |= {name.lower(): table for name, table in settings.prices.items()}
    names = (model.lower(), spelling(model)) if model else ()
    return next((tables[name] for name in names if name in tables), PriceTable())


def find_price(request: Request, settings: AgentSettings) -> Price | None:
    """None if the price is unknown."""
    table = price_table(request.model, settings)
    own = Rates.model_construct(**{field: getattr(settings, field) for field in Rates.model_fields})
    own = own.model_copy(update={field: value for field, value in table if field != "like" and value is not None})
    day = settings.prices_on or datetime.now(UTC).date()
    model = table.like or request.model
    listing = find_listing(request.provider, model, day) if model else None
    if own.input_price is not None:
        tiers: tuple[Tier, ...] = (_at_own_price(listing, own.input_price),)
    elif listing:
        tiers = listing.tiers
    else:
        return None
    if own.output_price is not None:
        tiers = tuple(replace(tier, output=own.output_price) for tier in tiers)
    if own.cache_read is not None:
        tiers = tuple(replace(tier, read=tier.input * own.cache_read) for tier in tiers)
    storage = STORAGE_PRO if "pro" in (model or "").lower() else STORAGE_OTHER
    storage = storage if own.storage_price is None else own.storage_price
    return Price(day=day, tiers=tiers, own=own, listing=listing, storage=storage)


@lru_cache(maxsize=256)
def find_listing(provider: str | None, model: str, day: date) -> Listing | None:
    from genai_prices.data_snapshot import get_snapshot

    maker, name = identify(model)
    host, _, hosted_name = name.replace(":", "/", 1).partition("/")
    candidates = [(_PRICE_LISTS.get(seller, seller), name) for seller in (provider, maker) if seller]
    if provider != "openrouter" and maker is None:
        # "groq/llama-3.3-70b" is sold by its host, or it is unknown; a bare name may reveal its seller.
        candidates.append((host, hosted_name) if hosted_name else ("", name))
    for seller_id, listed_name in candidates:
        try:
            seller, info = get_snapshot().find_provider_model(listed_name, None, seller_id or None, None)
        except LookupError:
            continue
        return _listing(seller.name, info, day)
    return None


def nearest_models(model: str) -> list[str]:
    return get_close_matches(identify(model)[1].lower(), _known_models(), n=3, cutoff=0.6)


@cache
def _known_models() -> list[str]:
    from genai_prices.data_snapshot import get_snapshot

    sellers = [seller for seller in get_snapshot().providers if seller.id in _MAKERS]
    return sorted({info.id for seller in sellers for info in seller.models if info.is_match(info.id)})


def _at_own_price(listing: Listing | None, input_price: Decimal) -> Tier:
    """One flat rate. The cache's prices keep their ratio to it."""
    if listing is None:
        return Tier(input=input_price, read=input_price * USUAL_READ)
    base = listing.tiers[0]
    return Tier(input=input_price, read=base.read * input_price / base.input, output=base.output)


def _listing(seller: str, info: "ModelInfo", day: date) -> Listing | None:
    from genai_prices.types import StartDateConstraint, TieredPrices, TimeOfDateConstraint

    constraints = [dated.constraint for dated in info.prices] if isinstance(info.prices, list) else []
    by_hour = any(isinstance(constraint, TimeOfDateConstraint) for constraint in constraints)
    times = [time(hour, minute) for hour in range(24) for minute in (15, 45)] if by_hour else [time(12)]
    samples: list[ModelPrice] = [info.get_prices(datetime.combine(day, at, UTC)) for at in times]

    def mean(key: str, above: int) -> Decimal | None:
        prices = [getattr(sample, key) for sample in samples]
        if None in prices:
            return None
        flat = [
            next((tier.price for tier in reversed(price.tiers) if above >= tier.start), price.base)
            if isinstance(price, TieredPrices)
            else price
            for price in prices
        ]
        return sum(flat, Decimal(0)) / len(flat)

    tiered = [price for price in (samples[0].input_mtok, samples[0].output_mtok) if isinstance(price, TieredPrices)]
    tiers = []
    for above in sorted({0, *(tier.start for price in tiered for tier in price.tiers)}):
        if not (plain := mean("input_mtok", above)):
            return None  # listed, but with no price for text
        read, write = mean("cache_read_mtok", above), mean("cache_write_mtok", above)
        tiers.append(
            Tier(
                above=above,
                input=plain,
                read=plain if read is None else read,
                output=mean("output_mtok", above),
                write=write if write and write >= plain else None,
                write_1h=mean("cache_write_1h_mtok", above),
            )
        )
    starts = [constraint.start_date for constraint in constraints if isinstance(constraint, StartDateConstraint)]
    return Listing(
        name=info.id,
        seller=seller,
        tiers=tuple(tiers),
        context_window=info.context_window,
        changes=tuple(sorted(start for start in set(starts) if start > day)),
        by_hour=by_hour,
    )
