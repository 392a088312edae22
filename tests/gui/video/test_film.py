"""A video file in the real window, with the real recogniser."""

import sys
import threading
import types

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

import guise
from guise import Recipe
from guise.core.export.project_file import load_project
from guise.core.media.video.export import VideoExport
from guise.core.media.video.reader import VideoReader
from guise.core.video import alter, cache, recipes, rendering
from guise.core.video.edit import Edit
from guise.gui.dialogs.progress import ProgressDialog
from guise.gui.images import to_pixels
from guise.gui.video import preview
from tests import clips
from tests.gui.driver import LEFT, NO_KEYS, pick, press, words

Key = Qt.Key
CUT, LENGTH = 6, 10
BADGE = np.random.default_rng(0).integers(0, 255, (4, 5, 3), np.uint8).repeat(6, axis=0).repeat(6, axis=1)


def places(frame):
    """Of the witness and the interviewer, who have changed sides after the cut."""
    return (20, 240) if frame < CUT else (230, 30)


@pytest.fixture
def talk(tmp_path, portrait, portrait2):
    heads = clips.head(portrait), clips.head(portrait2)
    pictures = [
        clips.stage(
            clips.backdrop(0 if n < CUT else 2),
            *((who, x, 30) for who, x in zip(heads, places(n), strict=True)),
            *[(BADGE, 100 + 9 * n, 170)] * (n < CUT),
        )
        for n in range(LENGTH)
    ]
    return clips.save(tmp_path / "<b>talk.mp4", pictures, beep_at=0.1)


@pytest.fixture
def solo(tmp_path, portrait):
    picture = clips.stage(clips.backdrop(), (clips.head(portrait), 70, 40))
    picture[100:104, 300:] = 255  # a line far from her, for strict mode to blur
    return clips.save(tmp_path / "solo.mp4", [picture] * 3, beep_at=0)


class Editor:
    def __init__(self, user, path):
        self.user, self.session = user, user.window.video.session
        user.drop(path)
        self.view = user.window.video.film
        self.rest()

    def rest(self):
        self.user.wait(lambda: self.session.video and self.view.shown and not self.view.preview.busy)

    def key(self, key, *answers):
        self.user.key(key, *answers)
        self.rest()

    def go_to(self, frame):
        timeline = self.view.timeline
        QTest.mouseClick(timeline.viewport(), LEFT, NO_KEYS, QPoint(round(timeline.x_of(frame + 0.5)), 5))
        self.rest()

    def at(self, x, y):
        return self.view.canvas.to_widget((x, y)).toPoint()

    def click_head(self, x):
        QTest.mouseClick(self.view.canvas, LEFT, NO_KEYS, self.at(x + 60, 95))

    @property
    def actions(self):
        """From left to right."""
        return [each.action for each in sorted(self.view.shown.faces, key=lambda each: each.outcome.box)]

    def export(self, place, *answers, **fields):
        def fill(dialog):
            dialog.place.setText(str(place))
            for name, value in fields.items():
                field = getattr(dialog, name)
                field.setChecked(value) if value is True else field.setCurrentIndex(field.findData(value))
            QTest.keyClick(dialog.place, Qt.Key.Key_Return)

        self.user.click(self.user.window.toolbar.export, fill, *answers)
        self.rest()


def test_the_witness_is_disguised_the_interviewer_kept_and_a_part_handed_on(user, talk, tmp_path):
    film, window = Editor(user, talk), user.window
    assert [row.name for row in film.view.timeline.rows] == ["Person 1", "Person 2", "Voices"]
    film.click_head(240)
    film.key(Key.Key_S)
    film.click_head(20)
    user.slide(window.sidebar.attributes["age"].slider, 1.0)
    film.rest()
    assert film.session.edit.recipe.age is None and film.session.recipe.age

    film.go_to(2)
    film.key(Key.Key_M)
    user.do(lambda: user.drag(film.view.canvas, film.at(118, 170), film.at(148, 194)))
    user.wait(lambda: film.session.mask)
    assert (film.session.mask.first, film.session.mask.last) == (0, CUT - 1)
    film.key(Key.Key_I)
    film.go_to(7)
    film.key(Key.Key_O)
    film.key(Key.Key_V)
    assert film.actions == ["spared", "altered"]
    previewed = to_pixels(film.view.canvas.after)

    film.export(tmp_path / "out" / "part.mkv", press("Done"), codec="ffv1", matte=True)
    assert "Left recognisable: Person" in user.said[-2] and "1 face spared" in user.said[-1]
    assert "part-matte.mkv" in user.said[-1] and "Dismissed" not in user.said[-1]
    originals, saved = clips.load(talk)[0], clips.load(tmp_path / "out" / "part.mkv")[0]
    assert len(saved) == len(clips.load(tmp_path / "out" / "part-matte.mkv")[0]) == 6
    assert clips.change(previewed, saved[-1], clips.features(230, 30)) < 3
    for n, picture in enumerate(saved, 2):
        witness, interviewer = (clips.change(originals[n], picture, clips.features(x, 30)) for x in places(n))
        assert witness > 7 > 1 > interviewer
    assert clips.change(originals[5], saved[3], np.s_[172:192, 147:173]) > 20

    user.command("save", pick(tmp_path / "talk.guise"))
    user.command("close")
    cache.clear()
    assert guise.alter_files(tmp_path / "talk.guise", tmp_path / "again.mkv").ok
    assert np.array_equal(clips.load(tmp_path / "again.mkv")[0], saved)
    film = Editor(user, tmp_path / "talk.guise")
    assert film.actions == ["altered", "spared"] and film.session.state.export.voice_spans


def test_tracks_are_split_merged_dismissed_and_found_with_n(user, talk):
    film = Editor(user, talk)
    film.click_head(240)
    film.key(Key.Key_S)
    host, session = film.session.person, film.session
    later = session.edit.lanes[host][1]
    session.commit("doubt", edit=session.edit.with_tracklets([later], sure=False))
    film.rest()
    for _ in film.view.moments():
        if session.tracklet.sure:
            film.key(Key.Key_N)
    assert (
        session.frame == CUT
        and film.actions == ["altered"] * 2
        and "In doubt" in film.view.line.verdict.text()
    )
    film.key(Key.Key_Y)
    assert film.actions == ["spared", "altered"]
    film.key(Key.Key_Right)
    user.do(film.view.own.split.trigger)
    film.rest()
    assert film.actions == ["altered"] * 2 and len(session.edit.lanes) == 3
    film.view.own.merge.aboutToShow.emit()
    user.do(film.view.own.merge.actions()[host - 1].trigger)
    film.key(Key.Key_Delete)
    assert film.actions == ["dismissed", "altered"]
    user.command("undo")
    film.rest()
    assert film.actions == ["spared", "altered"]
    user.command("close", press("Cancel"))
    assert "neither saved" in user.said[-1] and user.window.video.title == talk.name
    user.command("close", press("Discard"))
    assert user.window.pages.currentWidget() is user.window.welcome


def test_someone_who_is_merged_with_a_spared_person_beside_them_stays_hidden(user, talk, tmp_path):
    film = Editor(user, talk)
    film.click_head(240)
    film.key(Key.Key_S)
    film.click_head(20)
    film.view.own.merge.aboutToShow.emit()
    user.do(film.view.own.merge.actions()[0].trigger)
    film.rest()
    assert film.actions == ["altered", "spared"] and "In doubt" in film.view.line.verdict.text()
    film.key(Key.Key_Y)
    assert film.actions == ["altered", "spared"]
    user.command("save", pick(tmp_path / "talk.guise"))
    (face,) = guise.alter_files(tmp_path / "talk.guise", tmp_path / "out.mkv", codec="ffv1").files[0].faces
    for n, pictures in enumerate(zip(clips.load(talk)[0], clips.load(tmp_path / "out.mkv")[0], strict=True)):
        witness, interviewer = (clips.change(*pictures, clips.features(x, 30)) for x in places(n))
        assert witness > 7 > 1 > interviewer
    assert face.maybe_spared
    user.do(film.view.own.split.trigger)  # as for a mirror
    film.key(Key.Key_S)
    assert film.actions == ["spared"] * 2


def test_the_panel_follows_whoever_is_chosen(user, talk):
    film, scores = Editor(user, talk), user.window.scores
    film.click_head(240)
    film.key(Key.Key_S)
    assert "This face is spared" in words(scores)
    film.click_head(20)
    assert "This face is spared" not in words(scores)


def test_a_draft_that_outlasts_the_analysis_names_nobody(user, talk, monkeypatch):
    go_on, analyse = threading.Event(), preview.analyse_video
    monkeypatch.setattr(
        preview, "analyse_video", lambda *given, **how: go_on.wait() and analyse(*given, **how)
    )
    user.drop(talk)
    view, session = user.window.video.film, user.window.video.session
    user.wait(lambda: view.shown)
    monkeypatch.setattr(view.preview, "show", lambda: None)
    go_on.set()
    user.wait(lambda: session.video)
    QTest.mouseClick(view.canvas, LEFT, NO_KEYS, view.canvas.to_widget((300, 95)).toPoint())
    assert len(view.shown.faces) == 2 and session.person is None


def test_the_preview_keeps_no_cover_that_only_an_earlier_export_needed(user, solo, tmp_path):
    film = Editor(user, solo)
    film.view.preview.renderer.exposures[1] = [earlier := (0, 99)]
    film.export(tmp_path / "out.mp4", press("Done"))
    assert earlier not in film.view.preview.renderer.exposures[1]


def test_the_summary_owns_up_to_what_was_dismissed(user, talk, tmp_path):
    film = Editor(user, talk)
    film.click_head(240)
    film.key(Key.Key_Delete)

    def look(summary):
        results.extend(summary.list.topLevelItem(n).text(1) for n in range(2))
        summary.accept()

    results = []
    film.export(tmp_path / "out.mp4", look)
    assert sum("partly unchanged" in each for each in results) == 1
    assert "Dismissed, and left unchanged: 1 detection." in user.said[-1]


@pytest.mark.parametrize("clear", [True, False])
def test_a_track_is_dismissed_whole_only_if_it_never_shows_a_clear_face(user, talk, clear):
    film = Editor(user, talk)
    film.click_head(240)
    session, whole = film.session, film.session.tracklet
    if not clear:
        log = session.video.logs[whole.track]
        log.views = log.templates = log.portraits = []
    split = session.edit.split(whole, 3)
    session.commit("gap", edit=split.merged(max(split.lanes), whole.person))
    film.rest()
    assert film.view.line.buttons[user.window.commands.dismiss].isVisible() != clear
    film.key(Key.Key_Delete)
    assert [each.dismissed for each in session.edit.lanes[whole.person]] == [True, not clear, False]


def test_a_far_jump_shows_a_draft_and_then_the_frame_itself(user, talk, monkeypatch):
    film, seen = Editor(user, talk), []
    monkeypatch.setattr(rendering, "_FAR", 0)
    film.view.preview.shown.connect(lambda shown, number: seen.append((number, shown.original.pixels)))
    film.go_to(9)
    with VideoReader(talk) as reader:
        own = list(reader.frames())[9].pixels
    assert [(number, np.array_equal(pixels, own)) for number, pixels in seen] == [(9, False), (9, True)]


def test_the_next_jump_breaks_off_the_decoding_for_a_far_one(user, talk, monkeypatch):
    film, seen, draft = Editor(user, talk), [], rendering.VideoRenderer.draft

    def jumping_on(*arguments, **more):
        film.session.frame = 8
        return draft(*arguments, **more)

    monkeypatch.setattr(rendering, "_FAR", 0)
    monkeypatch.setattr(rendering.VideoRenderer, "draft", jumping_on)
    film.view.preview.shown.connect(lambda _, number: seen.append(number))
    film.view.seek(9)
    film.rest()
    assert seen == [9] and film.session.video


def test_the_export_is_strict_if_asked_checked_and_warns(user, solo, tmp_path):
    film = Editor(user, solo)
    user.click(film.view.bar.strict)
    user.choose_scheme("keep")
    film.rest()
    film.export(tmp_path / "out.mp4", press("Done"))
    assert "1 face still recognisable" in user.said[-1]
    assert (
        clips.change(clips.load(solo)[0][0], clips.load(tmp_path / "out.mp4")[0][0], np.s_[100:104, 300:])
        > 10
    )

    user.click(user.window.sidebar.action.buttons["cover"])
    film.export(tmp_path / "safer.mp4", press("Remove them"), press("Done"))
    assert "out.mp4 (someone in it is recognisable)" in user.said[-2] and not (tmp_path / "out.mp4").exists()


def test_an_export_that_shows_someone_is_named_but_kept_when_a_part_hides_them(user, solo, tmp_path):
    film = Editor(user, solo)
    user.choose_scheme("keep")
    film.rest()
    film.export(tmp_path / "out.mp4", press("Done"))
    user.click(user.window.sidebar.action.buttons["cover"])
    film.session.marks = 0, 1
    film.export(tmp_path / "part.mp4", press("Done"))
    assert "look at" in user.said[-1] and "out.mp4" in user.said[-1] and (tmp_path / "out.mp4").exists()


def test_it_plays_with_sound_and_an_export_can_be_cancelled(user, solo, tmp_path, monkeypatch):
    heard = []
    stream = types.SimpleNamespace(start=lambda: None, close=lambda: None, write=heard.append)
    monkeypatch.setitem(
        sys.modules, "sounddevice", types.SimpleNamespace(OutputStream=lambda *_, **__: stream)
    )
    film = Editor(user, solo)
    film.key(Key.Key_Space)
    assert film.session.frame == 2 and not film.view.preview.playing and np.abs(heard[0]).max() > 0.2

    def cancel(*_):
        (dialog,) = user.window.findChildren(ProgressDialog)
        dialog.cancel.set()
        cancelled.set()

    cancelled = threading.Event()
    monkeypatch.setattr(alter, "check_request", cancel)
    film.export(tmp_path / "out.mp4")
    assert cancelled.is_set() and list(tmp_path.glob("*.mp4")) == [solo]
    assert cache.stored()
    user.command("clear_cache")
    assert not cache.stored()


def test_a_damaged_file_is_named_and_the_pictures_come_back(user, photo, solo):
    user.drop(photo)
    user.rest()
    solo.write_bytes(solo.read_bytes()[:900])
    user.drop(solo, answers=[press("OK")])
    assert "solo.mp4: not a complete" in user.said[-1] and user.window.video.film.canvas.before is None
    user.command("close")
    assert user.window.pages.currentWidget() is user.window.editor


def asked_of(edit, person):
    """One letter for each frame."""
    return "".join(edit.action_at(person, n)[0] for n in range(LENGTH))


def test_a_cover_stays_until_alter_is_chosen(user, talk):
    film, sidebar = Editor(user, talk), user.window.sidebar
    session = film.session
    session.select(("person", 1))
    user.window.controls.change("cover", {"cover": "solid"})
    session.treat("cover", (2, 3))
    film.key(Key.Key_S)
    assert asked_of(session.edit, 1) == "ssccssssss"
    session.select(("person", 2))
    for key in (Key.Key_H, Key.Key_S, Key.Key_S):
        film.key(key)
    assert asked_of(session.edit, 2) == "c" * LENGTH
    session.select(None)
    user.command("reset")
    assert [asked_of(session.edit, n) for n in (1, 2)] == ["aaccaaaaaa", "c" * LENGTH]
    assert session.edit.recipe_of(1).cover == "solid"

    session.select(("person", 1))
    session.commit("split", edit=session.edit.split(session.tracklet, 1).treated(3, "cover", (5, 8)))
    assert asked_of(session.edit.merged(3, 1), 1) == "aaccacaaaa"
    assert asked_of(session.edit.merged(2, 1), 1) == "c" * LENGTH
    assert session.edit.recipe_of(3).cover == session.edit.merged(3, 2).recipe_of(2).cover == "solid"
    user.click(sidebar.action.buttons["alter"])
    assert asked_of(session.edit, 1) == "a" * LENGTH


def test_one_persons_cover_outlasts_reset_and_presets_and_an_old_keep_does_not_outlast_sparing(user, solo):
    session, controls = Editor(user, solo).session, user.window.controls
    session.select(("person", 1))
    controls.change("keep", {"identity": "keep"})
    for _ in range(2):
        session.toggle("spare")
    assert not session.recipe.recognisable_by_choice
    controls.change("cover", {"action": "cover", "cover": "solid"})
    for step in (controls.reset, lambda: controls.apply_preset("preset", Recipe())):
        session.toggle("spare")
        step()
        assert (session.recipe.action, session.recipe.cover) == ("cover", "solid")


def test_spans_give_way_to_a_cover_for_everyone_and_to_a_reset(user, talk):
    session = Editor(user, talk).session
    session.select(("person", 1))
    session.treat("spare", (0, 4))
    session.treat("alter", (3, 6))
    session.set_scope("all")
    user.click(user.window.sidebar.action.buttons["cover"])
    assert asked_of(session.edit, 1) == "sssccccccc"
    session.set_scope("person")
    user.command("reset")
    assert "s" not in asked_of(session.edit, 1)


def test_one_adult_is_altered_whomever_the_sliders_reach(user, talk):
    session = Editor(user, talk).session
    session.select(("person", 1))
    session.set_scope("all")
    user.command("adult")
    assert [session.edit.recipe_of(n).children for n in (1, 2)] == ["alter", "cover"]


def test_a_change_during_the_analysis_reaches_the_people_of_a_project(user, talk, tmp_path, monkeypatch):
    session = Editor(user, talk).session
    session.select(("person", 1))
    user.window.controls.change("strength", {"identity": "keep"})
    user.command("save", pick(tmp_path / "talk.guise"))
    user.command("close")
    analyse, go = preview.analyse_video, threading.Event()
    monkeypatch.setattr(preview, "analyse_video", lambda *given, **how: go.wait() and analyse(*given, **how))
    user.drop(tmp_path / "talk.guise")
    user.click(user.window.sidebar.action.buttons["cover"])
    go.set()
    user.wait(lambda: session.video)
    assert asked_of(session.edit, 1) == "c" * LENGTH and session.edit.recipe_of(1).identity == "keep"


@pytest.mark.parametrize("sound", ["mute", "disguise"])
def test_disguising_a_part_never_lets_the_other_voices_out(user, solo, sound):
    film = Editor(user, solo)
    film.session.commit("sound", export=(export := VideoExport(sound=sound)))
    for key in (Key.Key_O, Key.Key_V):
        film.key(key)
    assert film.session.marks and film.session.state.export == export


def test_delete_takes_no_voice_span_for_someone_who_has_left_during_play(user, talk):
    film = Editor(user, talk)
    session = film.session
    session.commit("sound", export=VideoExport(sound="disguise", voice_spans=((0, 9),)))
    session.commit("split", edit=session.edit.split(session.edit.lanes[1][1], CUT))
    session.select(("person", 1))
    session.frame = CUT  # as playing does it
    user.command("dismiss")
    assert session.state.export.voice_spans


def test_an_exported_part_tells_of_its_own_voices_and_leaves_the_rest_at_risk(user, talk, tmp_path):
    film = Editor(user, talk)
    for key in (Key.Key_O, Key.Key_V, Key.Key_Right, Key.Key_I):
        film.key(key)
    film.export(tmp_path / "part.mp4", press("Done"))
    assert all("The sound is unchanged" in said for said in user.said[-2:])
    user.command("close", press("Cancel"))
    film.session.marks = 0, 0
    film.export(tmp_path / "first.mp4", press("Done"))
    assert "Voices are disguised." in user.said[-1]


def test_the_preview_follows_another_key_and_a_project_keeps_its_l(user, solo, tmp_path, monkeypatch):
    film, seeds = Editor(user, solo), set()
    for name in "ab":
        user.choose_scheme("pseudonym", press("Make a new key"), pick(tmp_path / f"{name}.key"))
        film.rest()
        seeds.add(film.view.shown.faces[0].recipe.seed)
    assert len(seeds) == 2

    def nine(dialog):
        dialog.number.setValue(9)
        dialog.accept()

    user.choose_scheme("l-diverse", nine)
    user.command("save", pick(tmp_path / "solo.guise"))
    user.drop(tmp_path / "solo.guise")
    assert film.session.schemes.diversity == 9
    sizes, deal = [], recipes.in_turn
    monkeypatch.setattr(recipes, "in_turn", lambda *given: sizes.append(given[2]) or deal(*given))
    film.rest()
    sizes.clear()
    guise.alter_files(tmp_path / "solo.guise", tmp_path / "out.mp4")
    assert set(sizes) == {9}


def test_a_cover_under_sparing_is_in_the_copy_that_an_error_keeps(user, solo):
    film = Editor(user, solo)
    film.session.select(("person", 1))
    film.session.treat("cover")
    film.session.toggle("spare")
    assert user.window.keep_work()
    (saved,) = load_project(user.window.video.autosave.path).video.edit.people
    assert Edit(Recipe(), people={1: saved.person}).unspared(1).recipe_of(1).action == "cover"


def test_a_stray_letter_does_not_bring_the_voices_back(user, solo):
    film = Editor(user, solo)
    film.session.commit("sound", export=VideoExport(sound="mute"))
    QTest.keyClick(film.view.bar.sound, Key.Key_K)
    assert film.session.state.export.sound == "mute"
