"""`browser_script`: the process that runs a script, and the runtime's end of its channel."""
