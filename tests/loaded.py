"""The built-in models, loaded once for all tests."""

from guise.core.detection.detect import find_faces
from guise.core.model_set import Models
from guise.core.protect.pipeline import analyse

MODELS = Models(matcher="built-in", detector="built-in")


def analysed(pixels):
    return analyse(pixels, max(find_faces(pixels), key=lambda face: face.box[2]), MODELS)
