"""Rows of two tables in pairs: predictions with their truth, and one model's with another's."""
