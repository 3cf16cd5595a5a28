"""Weak slices: the rows that meet one or two conditions, and on which the model does worse than on the others.

The search runs on a sample that fits in memory, and what it picks is then tested and measured on all the rows.
"""
