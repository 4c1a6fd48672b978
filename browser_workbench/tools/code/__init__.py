"""`run_code`: the sandbox, and all that the code in it can reach."""
