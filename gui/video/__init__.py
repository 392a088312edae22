"""The window's pages for a video file and for a webcam."""
