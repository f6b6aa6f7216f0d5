"""What inference assumes about messages and histories. The evaluator calls it, and it never imports the evaluator."""
