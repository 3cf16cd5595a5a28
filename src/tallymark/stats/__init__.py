"""How far a metric may lie from its value on endless data: intervals and paired tests.

A row's influence is how much a metric moves for a little more of that row. The metric's variance is the sum of the
squared influences over the independent units, which are the cases or the clusters. That one idea carries weights,
counts, clusters and paired models through every method.
"""
