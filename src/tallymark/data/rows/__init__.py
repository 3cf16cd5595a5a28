"""From a table's columns to checked rows."""
