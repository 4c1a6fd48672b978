"""Judging a scheduled run by its watch: what its result holds, how that differs, and whether to notify."""
