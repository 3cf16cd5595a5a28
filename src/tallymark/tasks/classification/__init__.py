"""Predicted labels, a score or class probabilities, against true classes."""
