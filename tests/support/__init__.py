"""Real parts on loopback, for tests and benchmarks."""
