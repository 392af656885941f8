"""Dollars: the user's price book, the published prices, and what a suite has spent."""

from __future__ import annotations

import json
import math
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from quickstarted.errors import HarnessError, UsageError
from quickstarted.events import Tokens

_LARGEST_BOOK = 5_000_000
_SHAPE = 'Write {"MODEL": {"input": 3, "output": 15}}, in dollars per million tokens.'

# Read as text, "3.5" is a price and `true` is not.
_Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(str)]


class Price(BaseModel):
    """Dollars per million tokens. A cache price that is left out is the input price."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    input: _Dollars
    output: _Dollars
    cache_write: _Dollars | None = None
    cache_read: _Dollars | None = None

    def of(self, tokens: Tokens) -> float:
        rates = {name: self.input if rate is None else rate for name, rate in self}
        return float(sum(count * rates[name] for name, count in vars(tokens).items()) / 1e6)


def _fold(name: str) -> str:
    return name.strip().casefold()


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for name, value in pairs:
        if _fold(name) in found:
            raise ValueError(f"{name!r} is there twice")
        found[_fold(name)] = value
    return found


def load_book(path: Path) -> dict[str, Price]:
    """Read `--prices`. Case and outer spaces of names do not count."""
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_BOOK + 1)
        if len(data) > _LARGEST_BOOK:
            raise ValueError("it is over 5 MB")
        entries = json.loads(data, object_pairs_hook=_without_repeats)
    except OSError as error:
        raise UsageError(f"Cannot read the prices in {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a JSON price book: {error}. {_SHAPE}") from None
    if not isinstance(entries, dict):
        raise UsageError(f"{path} is not a JSON object. {_SHAPE}")
    return {model: _price(path, model, entry) for model, entry in entries.items()}


def _price(path: Path, model: str, entry: object) -> Price:
    if not isinstance(entry, dict):
        raise UsageError(f"{path}: {model!r} has no prices. {_SHAPE}")
    try:
        return Price.model_validate(entry)
    except ValidationError as error:
        faults = "; ".join(f"{fault['loc'][0]!r}: {fault['msg']}" for fault in error.errors())
        raise UsageError(f"{path}: model {model!r}: {faults}. {_SHAPE}") from None


def refresh_published(url: str | None = None) -> None:
    """Replace the prices that came with `genai-prices` by today's, for this process."""
    from genai_prices import UpdatePrices, data_snapshot

    source = UpdatePrices(url=url) if url else UpdatePrices()
    try:
        data_snapshot.set_custom_snapshot(source.fetch())
    except Exception as error:  # the library promises no error types
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise HarnessError(
            f"Cannot refresh prices from {source.url}: {cause}. Leave out --refresh-prices to use "
            "the installed prices, or give your own with --prices."
        ) from None


@dataclass
class _Total:
    dollars: float = 0.0
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass
class Spend:
    """One model's prices, and the bill of the suite that it adds to."""

    model: str
    provider: str  # as `genai-prices` names the agent's vendor
    base_url: str
    book: dict[str, Price]
    limit: float | None = None
    _total: _Total = field(default_factory=_Total)

    def __post_init__(self) -> None:
        if self.limit is None:
            return
        if not 0 < self.limit < math.inf:
            raise UsageError(f"--max-spend takes dollars above 0, not {self.limit:g}.")
        if self.cost(Tokens(input=1, output=1)) is None:
            raise UsageError(
                f"--max-spend cannot be enforced: {self.model} has no known price. "
                f"Try --refresh-prices, or give one with --prices FILE. {_SHAPE}"
            )

    @property
    def total(self) -> float:
        return self._total.dollars

    @property
    def exhausted(self) -> bool:
        return self.limit is not None and self.total >= self.limit

    def charge(self, tokens: Tokens, reported: str | None) -> float | None:
        with self._total.lock:
            cost = self.cost(tokens, reported)
            self._total.dollars += cost or 0.0
        return cost

    def cost(self, tokens: Tokens, reported: str | None = None) -> float | None:
        """The book comes first, and the name that was asked for before the one that answered."""
        names = [self.model, reported] if reported else [self.model]
        for name in names:
            if price := self.book.get(_fold(name)):
                return price.of(tokens)
        costs = (self._published(name, tokens) for name in names)
        return next((cost for cost in costs if cost is not None), None)

    def _published(self, model: str, tokens: Tokens) -> float | None:
        from genai_prices import Usage, calc_price

        usage = Usage(
            input_tokens=tokens.total - tokens.output,  # here it includes the cache
            output_tokens=tokens.output,
            cache_write_tokens=tokens.cache_write,
            cache_read_tokens=tokens.cache_read,
        )
        sellers: list[dict[str, Any]] = [
            {"provider_api_url": self.base_url},
            {"provider_id": self.provider},
        ]
        for seller in sellers:
            try:
                return float(calc_price(usage, model, **seller).total_price)
            except LookupError:
                continue
        return None


class Billing:
    """`--prices`, `--refresh-prices` and `--max-spend`, for all the models of a suite."""

    def __init__(self, prices: Path | None, refresh: bool, limit: float | None) -> None:
        self._book = load_book(prices) if prices else {}
        self._limit = limit
        self._total = _Total()
        if refresh:
            refresh_published()

    def spend(self, model: str, provider: str, base_url: str) -> Spend:
        return Spend(model, provider, base_url, self._book, self._limit, self._total)
