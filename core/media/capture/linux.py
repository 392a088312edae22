"""Telling Linux's cameras from the other nodes that their drivers make."""

import os
import struct
import sys

# From linux/videodev2.h. The structure ends with the whole device's capabilities, this node's, and padding.
_QUERY_CAPABILITIES, _STRUCTURE = 0x80685600, struct.Struct("=84x2I12x")
_VIDEO_CAPTURE, _HAS_NODE_CAPABILITIES = 0x1, 0x80000000
_CONVERTS = 0x4000 | 0x8000  # memory to memory, as a hardware codec does


def captures(address: str) -> bool:
    """False for a node that gives no pictures, such as the one for metadata beside each USB camera's.

    FFmpeg lists those too, as it asks only what the whole device can do. A node that does not answer counts,
    so that opening it names the cause.
    """
    if sys.platform == "win32":
        return True
    import fcntl

    answer = bytearray(_STRUCTURE.size)
    try:
        descriptor = os.open(address, os.O_RDWR | os.O_NONBLOCK)
        try:
            fcntl.ioctl(descriptor, _QUERY_CAPABILITIES, answer)
        finally:
            os.close(descriptor)
    except OSError:
        return True
    device, node = _STRUCTURE.unpack(answer)
    able = node if device & _HAS_NODE_CAPABILITIES else device
    return bool(able & _VIDEO_CAPTURE) and not able & _CONVERTS
