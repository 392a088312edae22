"""Strangers whom SFace matches, as it does one pair in twenty of some races, are never one person."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from guise.core.recognition.sface import SFace
from guise.core.schemes.clustering import bar, cluster_people, fair_bar
from guise.core.schemes.registry import Record, Registry
from guise.core.schemes.sparing import find_spared
from guise.core.schemes.subject import Subject
from guise.core.video.gallery import Gallery
from guise.core.video.linking import link
from guise.core.video.reidentifying import TrackIdentity
from guise.core.video.tracks import TrackLog
from tests.loaded import MODELS

BARS = ("name", "id", "accuracy", "threshold", "catch_threshold", "fair_threshold")
SFACE = SimpleNamespace(comparable=lambda rows: rows, **{name: getattr(SFace, name) for name in BARS})
AXES = np.eye(4)
HER = AXES[0]


def like(similarity, otherwise=1):
    return similarity * HER + np.sqrt(1 - similarity**2) * AXES[otherwise]


LOOKALIKE, HER_AGAIN = like(0.44), like(0.7, 2)


def subject(template, picture):
    return Subject(Path(picture), 1, template)


def test_the_built_in_recogniser_is_even_enough_to_keep_its_bars():
    assert fair_bar(MODELS.built_in) == bar(MODELS.built_in, 0)


def test_they_get_two_ids_in_one_batch_and_in_two():
    assert cluster_people([HER, LOOKALIKE], "ab", SFACE) == [0, 1]
    assert cluster_people([HER, HER_AGAIN], "ab", SFACE) == [0, 0]
    registry, faces = Registry(), zip((HER, LOOKALIKE, HER_AGAIN), "abc", strict=True)
    her, other, again = (registry.identify([subject(*each)], SFACE) for each in faces)
    assert her == again != other


def test_faces_that_a_lower_bar_once_joined_keep_their_id():
    records = [Record(n, "p-1", f"{n}.jpg", 1, each) for n, each in enumerate((HER, LOOKALIKE))]
    subjects = [subject(each.template, each.picture) for each in records]
    assert Registry(SFACE.id, 2, records).identify(subjects, SFACE) == ["p-1", "p-1"]


def test_sparing_both_spares_each_and_nobody_who_lies_between():
    between = 0.5 * (HER + LOOKALIKE) / (1 + HER @ LOOKALIKE)
    between += np.sqrt(1 - between @ between) * AXES[3]
    assert find_spared([HER, LOOKALIKE], [between], "a", SFACE) == set()
    assert find_spared([HER, LOOKALIKE], [HER, LOOKALIKE], "ab", SFACE) == {0, 1}


def filmed(*shots):
    """The first and last tracklet of a film with these tracks, each a list of templates."""
    logs, first = {}, 0
    for number, views in enumerate(shots):
        frames = list(range(first, first := first + len(views)))
        logs[number] = TrackLog(frames[0], frames[-1], 1, views=frames, templates=views)
        logs[number].note(frames[0], None)
    tracklets = link(logs, np.arange(first) / 4, SFACE, lambda _: np.zeros(1))
    return tracklets[0], tracklets[-1]


@pytest.mark.parametrize(("later", "surely_her"), [(HER_AGAIN, True), (LOOKALIKE, False)])
def test_one_who_takes_over_her_track_is_not_surely_her(later, surely_her):
    her, last = filmed([HER] * 12 + [later] * 12)
    assert (last.sure and last.person == her.person) == surely_her


def test_after_a_cut_a_glimpse_is_someone_else_and_a_mean_must_be_closer_to_be_sure():
    her, glimpse = filmed([HER] * 12, [LOOKALIKE])
    assert glimpse.person != her.person
    assert not filmed([HER] * 12, [like(0.57)] * 8)[1].sure
    assert filmed([HER] * 12, [HER_AGAIN] * 8)[1].sure


def test_a_camera_gives_them_two_new_faces():
    gallery = Gallery(SFACE)
    her = gallery.add(HER, 0)
    assert gallery.recognise(HER_AGAIN, 60, [], None) is her
    assert gallery.recognise(LOOKALIKE, 60, [], None) is None
    assert gallery.recognise(like(0.3), 1, [], None) is None  # though she is expected back


def spared_on_camera(reference, first, last):
    """Whether a face is still spared once it has turned, by degrees, from one template into another."""
    who, references = TrackIdentity(0), [reference]
    for mix in (*[first] * 36, *np.linspace(first, last, 12)):
        who.match(mix / np.linalg.norm(mix), references, [], SFACE)
    return who.reference is not None


def test_a_camera_spares_her_as_she_turns_but_not_one_whom_she_dissolves_into():
    assert spared_on_camera(HER, HER_AGAIN, like(0.4, 2))
    assert not spared_on_camera(HER, HER_AGAIN, LOOKALIKE)
    assert not spared_on_camera(HER, HER_AGAIN, like(0.3, 2))
