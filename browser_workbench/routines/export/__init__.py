"""A routine as a test for another tool."""
