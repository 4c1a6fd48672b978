"""Answers with sources: each value in a result, looked up in the session's log."""
