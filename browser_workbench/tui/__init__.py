"""The workbench: one main screen, and temporary surfaces over it."""
