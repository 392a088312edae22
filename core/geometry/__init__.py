"""Alignment, the thin-plate spline and the reference shape."""
