"""Running a routine with no model."""
