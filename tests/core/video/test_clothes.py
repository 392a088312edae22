from dataclasses import replace

import cv2
import numpy as np
import pytest

from guise.core.domain.recipe import Recipe
from guise.core.tracking.tracker import Tracker
from guise.core.video.alter import alter_video
from tests import clips
from tests.loaded import MODELS

BODY = 60, 130, 200  # x, y and side


def grey(picture):
    return cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


@pytest.mark.parametrize(
    ("prints", "score", "film", "left"),
    [
        pytest.param("ppp", 0.7, np.copy, True, id="a print"),
        pytest.param("ppp", 0.9, np.copy, False, id="a clear face"),
        pytest.param("fff", 0.7, np.copy, False, id="a doubtful face"),
        pytest.param("ppf", 0.7, np.copy, False, id="skin in one frame"),
        pytest.param("ppp", 0.7, grey, False, id="a grey film"),
    ],
)
def test_only_what_is_doubtful_and_never_shows_skin_is_taken_for_clothes(
    tmp_path, monkeypatch, eileen, grace, prints, score, film, left
):
    def scored(each):
        return (
            replace(each, face=replace(each.face, confidence=score)) if each.face.box[1] > BODY[1] else each
        )

    faces = Tracker.faces.fget
    monkeypatch.setattr(Tracker, "faces", property(lambda self: list(map(scored, faces(self)))))
    large, room = cv2.resize(grace, BODY[2:] * 2), clips.backdrop(size=(320, 340))
    fronts = {"p": grey(large), "f": large}
    pictures = [film(clips.stage(room, (eileen, 100, 10), (fronts[each], *BODY[:2]))) for each in prints]
    source, output = clips.save(tmp_path / "in.mp4", pictures), tmp_path / "out.mp4"
    report = alter_video(source, output, Recipe(seed=1, action="cover"), MODELS)
    before, after = (clips.load(each)[0][0] for each in (source, output))
    assert clips.change(before, after, clips.features(100, 10)) > 7
    assert (clips.change(before, after, clips.features(*BODY)) < 4) == left
    assert any("clothes" in note for note in report.notes) == bool(report.dismissed) == left
