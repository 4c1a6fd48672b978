"""Routines recorded on real applications, replayed unedited, and judged by the applications' own data."""
