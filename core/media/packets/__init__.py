"""A video file before it is decoded: its tracks, its clock and its damage."""
