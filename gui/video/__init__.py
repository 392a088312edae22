"""The window's view of a video file or a webcam."""

from guise.gui.video.view import VideoView

__all__ = ["VideoView"]
