"""What FFmpeg attaches to a decoded frame: its profile, turn, projection and more."""

import ctypes
import gc

import av
from av.dictionary import Dictionary
from av.sidedata.sidedata import Type


def side_data_of(frame: av.VideoFrame) -> dict[Type, bytes]:
    """Use this, never `frame.side_data`, which crashes the process for a PNG's profile.

    PyAV 18 frees an entry's own tags, such as the profile's name, and then the frame frees them again. So
    its wrapper of them, which only the collector can reach, is kept for good.
    """
    entries = frame.side_data[:]
    for part in gc.get_referents(*entries):
        if isinstance(part, Dictionary) and len(part):
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(part))
    return {each.type: bytes(each) for each in entries}
