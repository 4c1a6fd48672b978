"""The dispatcher, through which every front end's calls pass, and the tools behind it."""
