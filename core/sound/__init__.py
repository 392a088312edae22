"""Disguising voices: samples to samples, with no knowledge of files or devices."""
