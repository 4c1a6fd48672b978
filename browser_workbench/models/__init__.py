"""Models. Only this package imports the model library, and only when a model is first needed."""
