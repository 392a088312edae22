import cv2
import numpy as np

from core.faces.detect import find_faces
from core.pipeline import analyse, load_face_model, render
from core.recipe import Recipe, Target


def test_a_darker_tone_carries_over_shine_at_the_hairline(portrait):
    face = max(find_faces(portrait), key=lambda face: face.box[2])
    spot, centre = np.zeros(portrait.shape[:2], np.float32), face.landmarks[10, :2].astype(int) - (0, 13)
    cv2.ellipse(spot, centre, (30, 16), 0, 0, 360, 1, cv2.FILLED)
    spot = cv2.GaussianBlur(spot, (0, 0), 4)
    shiny = cv2.blendLinear(np.full_like(portrait, 245), portrait, spot, 1 - spot)
    recipe = Recipe(identity="keep", race=Target(("black",), 1.5), seed=1)
    result = render(shiny, [analyse(shiny, face, load_face_model())], [recipe])
    assert result[spot > 0.95].mean() < 200
