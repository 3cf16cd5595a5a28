"""Predicted quantities against true ones."""
