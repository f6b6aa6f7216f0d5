"""Works out what a program's values are without running it. It names no LLM library.

Inference walks the IR forward from a few roots (`roots`), chosen by searching back from the anchors (`callers`).
Values are partial (`values`), and their unknown parts carry the causes that make them change (`causes`). Where a test
cannot be decided, each way is walked, undone and merged (`heap`, `merge`). Code outside the project is known only
through tables of small functions (`models`). Recursion, imports and loops all end within budgets of steps (`limits`).
"""
