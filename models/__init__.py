"""Trained weights, their cards, and the module that finds them."""
