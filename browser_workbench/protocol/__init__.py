"""The words that every layer shares: events, actions, refusals, messages and options."""
