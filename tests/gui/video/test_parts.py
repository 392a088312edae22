"""Marks, trims and voice spans in the real window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from guise.core.media.video.export import VideoExport
from tests import clips
from tests.gui.driver import press
from tests.gui.video.test_film import Editor

Key = Qt.Key


@pytest.fixture
def film(user, tmp_path):
    """A voice over a picture with no face in it."""
    return Editor(user, clips.save(tmp_path / "hands.mp4", [clips.backdrop()] * 10, beep_at=0.1))


def test_a_voice_is_disguised_where_no_face_shows(user, film, tmp_path):
    film.export(output := tmp_path / "out.mp4", press("OK"))
    assert "nothing was saved" in user.said[-1] and not output.exists()
    film.export(output, press("Done"), sound="disguise")
    assert "no face found" in user.said[-1] and "Voices are disguised." in user.said[-1]
    assert len(clips.load(output)[0]) == 10


def test_a_typed_trim_is_not_widened_to_the_marks_by_the_next_export(user, film, tmp_path):
    def shorten(dialog):
        dialog.end.selectAll()
        QTest.keyClicks(dialog.end, "0.2")
        dialog.accept()

    for key in (Key.Key_I, Key.Key_V):
        film.key(key)
    user.click(user.window.toolbar.export, shorten, press("Done"))
    film.export(tmp_path / "again.mp4", press("Done"))
    assert len(clips.load(tmp_path / "again.mp4")[0]) == 5


@pytest.mark.parametrize(("frame", "reach", "last"), [(2, "marked part", 4), (7, "ends of the shot", 9)])
def test_a_mask_goes_as_far_as_was_promised(user, film, frame, reach, last):
    film.session.marks = 0, 4
    film.go_to(frame)
    film.key(Key.Key_M)
    assert reach in film.view.line.verdict.text()
    user.do(lambda: user.drag(film.view.canvas, film.at(100, 100), film.at(150, 140)))
    user.wait(lambda: film.session.mask)
    assert film.session.mask.last == last


def test_voice_spans_outlast_muting(film):
    menu, spans = film.view.bar.sound, ((0.1, 0.2),)
    film.session.commit("sound", export=VideoExport(sound="disguise", voice_spans=spans))
    for sound, kept in (("mute", spans), ("disguise", spans), ("keep", ())):
        menu.setCurrentIndex(index := menu.findData(sound))
        menu.activated.emit(index)
        assert film.session.state.export == VideoExport(sound=sound, voice_spans=kept)
