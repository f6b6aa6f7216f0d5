"""Recorded requests: reading, replaying and explaining them."""
