"""Data that comes in parts: chunks of files, batches, saved tallies, and the partitions of Dask and Spark."""
