"""Colour spaces, profiles, HDR and YUV, for photos and video alike."""
