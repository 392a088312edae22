"""Edits to pixels: texture, skin tone, blending and covers."""
