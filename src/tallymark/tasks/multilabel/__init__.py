"""Any number of labels to a row."""
