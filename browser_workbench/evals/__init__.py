"""Evaluations: batches whose rows are judged, with a row for each task, model and repeat."""
