"""Pure folds from events to what the front ends show."""
