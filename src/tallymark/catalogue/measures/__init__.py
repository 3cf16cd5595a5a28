"""How each kind of metric is measured: its values for all groups at once, its intervals, and its paired test.

A group is all the rows, or one segment. Every kind works by folds over a `Dataset`, so it never knows whether the rows
are in memory, in chunks or on a cluster.
"""
