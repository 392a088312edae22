"""Pixels to faces: detection, landmarks and tracking."""
