"""The formats of users' files: delimited text, xlsx, PDF and pictures."""
