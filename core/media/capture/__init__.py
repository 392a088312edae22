"""Cameras and microphones, and recording from them."""
