"""What a tally holds, and its file."""
