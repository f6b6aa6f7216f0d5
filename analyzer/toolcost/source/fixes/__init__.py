"""Proves from the code around an expression that wrapping it in `sorted()` is safe, and makes that edit.

Inference only says where to look. It describes the calls that it walked, while an edit must hold for every caller.
"""
