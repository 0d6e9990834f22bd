"""What an attempt cost, in US dollars. A cost that is not known is None, never 0."""

from council.core.calls import Usage
from council.core.seat import Prices, Seat
from council.drivers.imports import import_large

_REPORTS_ITS_COST = ("claude", "opencode")


def cost(seat: Seat, usage: Usage | None) -> float | None:
    """By the seat's `prices`, else its own figure, else the list that ships with genai-prices."""
    if usage is None:
        return None
    if seat.prices:
        return _at(seat.prices, usage)
    if usage.cost_usd is not None:
        return usage.cost_usd
    # The model that answered may be a dated name, or an alias's target, that the list lacks.
    for model in filter(None, (usage.model, seat.model)):
        if (listed := _listed(seat, model, usage)) is not None:
            return listed
    return None


def can_price(seat: Seat) -> bool:
    """Whether `cost` can be expected to know, before the seat has run."""
    if seat.kind == "command" and seat.output in _REPORTS_ITS_COST:
        return True
    reports_usage = not seat.is_tool and (seat.kind != "command" or seat.output != "text")
    return reports_usage and cost(seat, Usage(input_tokens=1, output_tokens=1)) is not None


def _at(prices: Prices, usage: Usage) -> float:
    cached_price = prices.input if prices.cached_input is None else prices.cached_input
    fresh = max(0, usage.input_tokens - usage.cache_read_tokens)
    return (
        fresh * prices.input + usage.cache_read_tokens * cached_price + usage.output_tokens * prices.output
    ) / 1e6


def _listed(seat: Seat, model: str, usage: Usage) -> float | None:
    if seat.base_url and not seat.base_url.startswith("https://"):
        return None  # no listed host is reached this way, so a local server need not wait for the list
    genai_prices = import_large("genai_prices")
    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        output_tokens=usage.output_tokens,
    )
    try:
        if seat.base_url:  # the host sets the price, whatever it calls its model
            price = genai_prices.calc_price(tokens, model, provider_api_url=seat.base_url)
        else:
            provider = None if seat.kind == "command" else seat.kind
            price = genai_prices.calc_price(tokens, model, provider_id=provider)
    except (LookupError, ValueError):  # not listed, or counts that do not add up
        return None
    return float(price.total_price)
