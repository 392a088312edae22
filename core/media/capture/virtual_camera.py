"""Sending frames to a virtual camera, which video calls see as a webcam.

pyvirtualcam is under the GPL 2.0, so it is an extra that users install themselves, and is never bundled.
"""

import importlib.util

import cv2

from guise.core.domain.arrays import Pixels
from guise.core.domain.errors import OutputError
from guise.core.media.files.paths import cause_of
from guise.core.media.video.frame import VideoFormat

INSTALL_HINT = "the virtual camera needs an extra package, under the GPL 2.0: pip install pyvirtualcam"


def is_installed() -> bool:
    return importlib.util.find_spec("pyvirtualcam") is not None


class VirtualCamera:
    """The system's virtual camera: OBS's on Windows and macOS, v4l2loopback on Linux."""

    def __init__(self, video: VideoFormat) -> None:
        try:
            import pyvirtualcam
        except ImportError:
            raise OutputError(INSTALL_HINT) from None
        width, height = self._size = tuple(side // 2 * 2 for side in video.size)  # the drivers' 4:2:0 colour
        try:
            self._camera = pyvirtualcam.Camera(width, height, float(video.rate))
        except RuntimeError as error:
            advice = "install OBS (Windows, macOS) or v4l2loopback (Linux)"
            raise OutputError(f"no virtual camera could be opened: {advice}. {cause_of(error)}") from None
        self.name: str = self._camera.device

    def send(self, pixels: Pixels) -> None:
        try:
            self._camera.send(cv2.resize(pixels, self._size))
        except RuntimeError as error:
            raise OutputError(f"the virtual camera failed ({cause_of(error)})") from None

    def close(self) -> None:
        self._camera.close()
