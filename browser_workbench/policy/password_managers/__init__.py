"""Secrets that stay in 1Password or Bitwarden, and are read through their command lines."""
