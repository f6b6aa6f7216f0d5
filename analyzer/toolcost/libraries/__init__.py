"""What each SDK and framework sends, a file each. `known.py` lists them, and `discover.py` is the way in."""
