"""The settings: their models, their file, and numbers as people type them."""

from toolcost.config.file import load_settings
from toolcost.config.settings import AgentSettings, Increase, PriceTable, Rates, Settings, Wrapper

__all__ = ["AgentSettings", "Increase", "PriceTable", "Rates", "Settings", "Wrapper", "load_settings"]
