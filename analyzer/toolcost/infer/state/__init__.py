"""What one walk holds: the heap, the frames, the budget, the calls that are open and those that are remembered."""
