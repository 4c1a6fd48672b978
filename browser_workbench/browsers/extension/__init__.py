"""The user's own browser by way of our extension. The native host loads this, so it imports nothing."""
