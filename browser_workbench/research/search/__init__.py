"""Searching the web through the API that the user has set up."""
