"""Rebuilds each file in models/ from a data folder."""
