"""What the agent remembers between tasks. Only the user adds to it."""
