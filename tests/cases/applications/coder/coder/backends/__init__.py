from coder.backends import claude, gpt

__all__ = ["claude", "gpt"]
