"""What could be merged, reworded, cut or moved in a list of tools, and what that would save."""
