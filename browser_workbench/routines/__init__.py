"""Routines: a session saved as a short file, and replayed with no model. Cases are routines run as tests."""
