"""Pure folds from events to what the doors show."""
