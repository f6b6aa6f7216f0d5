"""Values, texts, causes and how they merge, with no state and no knowledge of syntax beyond what a value points to."""
