"""Which column is the truth, the prediction or the score."""
