import numpy as np
import pytest

from guise.core.analysis.keyframes import measure
from guise.core.detection.detect import find_faces
from guise.core.video.light import steadily_lit
from tests.loaded import MODELS


def test_a_tremor_of_the_light_is_damped_and_a_real_change_is_followed(portrait):
    mesh = find_faces(portrait)[0].landmarks

    def followed(gain):
        key, now = (
            measure(0, np.uint8(portrait * each), mesh, MODELS, key=False).sample for each in (1, gain)
        )
        return (steadily_lit(now, [(key, 1)]).light - key.light)[..., 0].mean() / (now.light - key.light)[
            ..., 0
        ].mean()

    assert followed(0.98) < 0.25
    assert followed(0.6) == pytest.approx(1, abs=0.05)
