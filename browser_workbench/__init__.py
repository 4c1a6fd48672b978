"""Browser Workbench: an agent that does tasks in a real browser."""

__version__ = "0.1.0"
