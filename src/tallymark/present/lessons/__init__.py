"""The work behind each number, as a document and as a list of steps."""
