import asyncio
import functools


def with_retries(function):
    @functools.wraps(function)
    async def retried(*args, **kwargs):
        tries = 0
        while True:
            try:
                return await function(*args, **kwargs)
            except ConnectionError:
                tries += 1
                if tries == 3:
                    raise
                await asyncio.sleep(tries)

    return retried
