"""What tokens cost: by the settings, free on loopback, or else by genai-prices' offline table."""

from collections.abc import Callable
from functools import partial

from rsi.errors import UsageError
from rsi.models.call import Usage
from rsi.models.endpoint import Endpoint
from rsi.settings.model import ModelSettings

Price = Callable[[Usage], float]

CACHE_WRITE_SURCHARGE = 0.25
TEMPLATE_TOKENS = 256  # for what a server wraps around the messages


def find_price(settings: ModelSettings, endpoint: Endpoint) -> Price:
    if settings.usd_per_mtok_in is not None and settings.usd_per_mtok_out is not None:
        return partial(_stated, settings.usd_per_mtok_in, settings.usd_per_mtok_out)
    if endpoint.loopback:
        return partial(_stated, 0, 0)
    model = settings.model or ""
    price = partial(_listed, model, endpoint.url)
    try:
        # The table also has entries with no price for tokens, which would read as free.
        if price(Usage(output=1)) > 0 or model.endswith(":free"):
            return price
    except LookupError:
        pass
    raise UsageError(
        f"no price is known for {model!r} at {endpoint.url}; "
        "set usd_per_mtok_in and usd_per_mtok_out (to 0 if it is free)"
    )


def worst_case(price: Price, body: str, most_output: int) -> float:
    """No token is shorter than a byte, and none costs more than one written to the cache."""
    tokens = len(body) + TEMPLATE_TOKENS
    return max(price(Usage(tokens, most_output, cache_write=written)) for written in (0, tokens))


def _stated(usd_per_mtok_in: float, usd_per_mtok_out: float, usage: Usage) -> float:
    tokens_in = usage.input + CACHE_WRITE_SURCHARGE * usage.cache_write
    return (tokens_in * usd_per_mtok_in + usage.output * usd_per_mtok_out) / 1e6


def _listed(model: str, url: str, usage: Usage) -> float:
    import genai_prices  # slow to import, and most workspaces never need it

    read = min(usage.cache_read, usage.input)
    tokens = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=read,
        cache_write_tokens=min(usage.cache_write, usage.input - read),
    )
    return float(genai_prices.calc_price(tokens, model, provider_api_url=url).total_price)
