"""The user's own numbers: read them, judge them, and look for the slip behind a wrong one."""
