"""Prices, the cache model, and what a run, a month or a fault costs under them."""
