import functools

from tutor.gateway import Gateway
from tutor.vendors.bedrock import Bedrock
from tutor.vendors.gpt import Gpt


@functools.cache
def get_gateway() -> Gateway:
    return Gateway([Gpt(), Bedrock()])
