"""The work behind the file tools."""
