"""What a turn cost. An unknown model has no price, and none is invented."""

from .providers import Endpoint

_PRICE_LISTS = {"openai": "openai", "anthropic": "anthropic", "openrouter": "openrouter", "gemini": "google"}


def cost_of(endpoint: Endpoint, **tokens: int) -> float | None:
    """`tokens` are named as genai-prices names them. A ChatGPT plan and a local server charge nothing by the token."""
    price_list = _PRICE_LISTS.get(endpoint.provider.name)
    if not price_list and (endpoint.provider.name != "compatible" or endpoint.is_local):
        return None
    if not any(tokens.values()):  # the server did not count them
        return None
    from genai_prices import Usage, calc_price

    try:
        if price_list:
            return float(calc_price(Usage(**tokens), endpoint.model, provider_id=price_list).total_price)
        return float(calc_price(Usage(**tokens), endpoint.model, provider_api_url=endpoint.url).total_price)
    except (LookupError, ValueError):
        return None
