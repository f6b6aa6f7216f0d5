"""Works out a program's values without running it. It names no LLM library, and `libraries/` uses only its `api`."""
