"""A task is one folder. It settles its columns, names its kinds of metric, and has its own guess and warnings."""
