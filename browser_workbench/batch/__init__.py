"""Many tasks: the rows of a file, run on this machine or on a Temporal cluster."""
