"""Readings that take more than a look-up, shared by the scores."""
