"""What a tool list holds that could be merged, reworded or cut."""
