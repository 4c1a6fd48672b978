"""The service's own process. docs/service.md says what it does for the user."""
