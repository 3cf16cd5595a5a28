"""The commands as Python functions, and the answers that they give."""
