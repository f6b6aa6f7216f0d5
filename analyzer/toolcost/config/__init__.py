"""The settings: their models, their files, and numbers as people type them."""

from toolcost.config.file import SettingsFile
from toolcost.config.layers import Settings, load_settings
from toolcost.config.settings import AgentSettings, Increase, PriceTable, Rates, Wrapper

__all__ = ["AgentSettings", "Increase", "PriceTable", "Rates", "Settings", "SettingsFile", "Wrapper", "load_settings"]
