"""Prices, the cache model and projections."""
