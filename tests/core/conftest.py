import pytest

from guise.core.detection.detect import find_faces


@pytest.fixture(scope="session")
def views(portrait, portrait2):
    """Two people, each as pixels and keypoints."""
    return [
        (pixels, max(find_faces(pixels), key=lambda face: face.box[2]).keypoints)
        for pixels in (portrait, portrait2)
    ]
