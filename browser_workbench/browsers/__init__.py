"""Where a browser comes from, and who owns it and its tabs."""
