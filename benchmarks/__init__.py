"""Measures each published figure."""
