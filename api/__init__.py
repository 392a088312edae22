"""Controllable face privacy for photos, video and webcams."""
