from desk.llm.base import Message, Provider
from desk.llm.factory import make_provider

__all__ = ["Message", "Provider", "make_provider"]
