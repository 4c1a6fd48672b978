"""From a session's events to a routine."""
