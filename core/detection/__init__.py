"""Pixels to faces: detection, landmarks and tracking."""

DETECTORS = ("auto", "built-in", "yunet")
"""`auto` is the built-in detector, joined by YuNet if that is installed."""
