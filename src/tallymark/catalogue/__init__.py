"""The metrics: each defined once in `definitions`, and measured from a tally by the module of its kind."""
