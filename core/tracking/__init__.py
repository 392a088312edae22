"""From faces in frames to tracks."""
