import litellm


def weather(city: str, days: int = 1, unit="celsius", detailed: bool = False):
    """Get the weather
    in a city.

    Forecasts are hourly.

    Parameters
    ----------
    city : str
        Name in English.
    days : int, optional
        How far ahead.
    """


tools = [{"type": "function", "function": litellm.utils.function_to_dict(weather)}]
litellm.completion(model="openai/gpt-4.1", messages=[{"role": "user", "content": "Hello"}], tools=tools)
