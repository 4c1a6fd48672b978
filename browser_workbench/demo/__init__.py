"""A real task in a real browser, with a script in place of the model."""
