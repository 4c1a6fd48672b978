"""Schedules: checking one, accounting for its due times, and running it."""
