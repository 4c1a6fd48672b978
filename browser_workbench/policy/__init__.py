"""The rules: permissions, domains, credentials and redaction."""
