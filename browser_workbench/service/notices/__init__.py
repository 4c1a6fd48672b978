"""Telling the user what happened while no one was looking: on the desktop, by webhook and by command."""
