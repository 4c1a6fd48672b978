"""The command line. It also starts the workbench and the servers."""
