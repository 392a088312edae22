"""Altering moving pictures: a file from end to end, or a live feed."""
