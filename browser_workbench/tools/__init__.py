"""The dispatcher, through which every door's calls pass, and the tools behind it."""
