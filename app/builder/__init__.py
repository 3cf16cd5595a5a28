"""Builds dist/tallymark.html. Run it with `python3 run.py app`."""
