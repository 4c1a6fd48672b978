"""Live work: sessions, their browsers, approvals and helpers."""
