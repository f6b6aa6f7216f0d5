"""Code that is no known way to a model, but shapes or carries a request."""
