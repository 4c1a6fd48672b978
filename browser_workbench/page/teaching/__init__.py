"""Watching a person work a task's tabs, and telling each thing that they do as the page action that does the same."""
