"""A confusion matrix as the input."""
