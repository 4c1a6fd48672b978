"""URLs, files, YAML, text and redaction: one of each, for every layer."""
