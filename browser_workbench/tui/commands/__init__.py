"""The workbench's commands. Each module here lists its own in `COMMANDS`."""
