"""Who is who, in docs/measurements.md: python -m benchmarks.who_is_who [--matcher sface]

Constants were set with `--split validation`: other people of LFW, and the other half of the London set.
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from benchmarks.loaded import MODELS
from benchmarks.tables import markdown
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Face, keypoints_of
from guise.core.media.photo.photo import read_photo
from guise.core.recognition.matcher import Matcher
from guise.core.schemes.appearance import describe
from guise.core.schemes.clustering import cluster, cluster_people, members, same_person_bar
from guise.core.schemes.sparing import suggest
from guise.training.face_sets import data_parser, load_face_set
from guise.training.sources import load_sources
from guise.training.template_sets import lfw_comparable

_CROWD = 10  # faces in a made-up group photo
_TRIALS = 20  # group photos for each person
_BATCHES, _PHOTOS = 100, 5  # batches to cluster; photos of one person in each, at most
_SMALL = 24  # pixels from forehead to chin, to which the studio's faces are shrunk
_LEAST_SIDE = 24  # pixels; of the faces taken from scenes
# How a second shot differs: log exposure, log gain of each colour, and the box's relative place and size.
_EXPOSURE, _CAST, _SHIFT, _ZOOM = 0.25, 0.05, 0.08, 0.1


@dataclass(frozen=True)
class _Faces:
    """One row for each photo of a person."""

    templates: Array
    appearances: Array
    people: Array

    @property
    def photos(self) -> list[list[int]]:
        return members(self.people.tolist())


def _second_shot(pixels: Pixels, face: Face, random: np.random.Generator) -> Array:
    """A face's appearance in other light, and with its box found less exactly."""
    gains = np.exp(random.normal(0, _EXPOSURE) + random.normal(0, _CAST, 3))
    x, y, width, height = face.box
    side = max(width, height) * np.exp(random.normal(0, _ZOOM))
    left, top = np.array([x + width / 2, y + height / 2]) + side * (random.normal(0, _SHIFT, 2) - 0.5)
    return describe(cv2.transform(pixels, np.diag(gains)), Face((left, top, side, side), 1))


def _face(mesh: Array) -> Face:
    low, high = mesh[:, :2].min(axis=0), mesh[:, :2].max(axis=0)
    return Face((low[0], low[1], high[0] - low[0], high[1] - low[1]), 1, mesh, keypoints_of(mesh))


def _press(args: argparse.Namespace, matcher: Matcher) -> _Faces:
    faces = load_face_set(args.data, "lfw", args.cache).split(args.split)
    pairs = zip(faces.faces(), faces.landmarks, strict=True)
    appearances = np.array([describe(pixels, _face(mesh)) for (pixels, _), mesh in pairs])
    return _Faces(lfw_comparable(args, matcher, args.split).templates, appearances, faces.people)


def _studio(args: argparse.Namespace, matcher: Matcher) -> _Faces:
    """One real shoot, in which everyone wears a white shirt, as if seen from the back of a hall."""
    everyone, views, appearances = load_sources(args.data / "london", args.cache), [], []
    sources = [each for each in everyone if int(each.path.stem[:3]) % 2 == (args.split == "test")]
    random = np.random.default_rng(0)
    for source in sources:
        scale = _SMALL / np.ptp(source.landmarks[:, 1])
        pixels = cv2.resize(source.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        face = _face(source.landmarks * scale)
        views.append((pixels, keypoints_of(source.landmarks * scale)))
        appearances.append(_second_shot(pixels, face, random))
    people = np.array([source.path.stem.partition("-")[0] for source in sources])
    return _Faces(matcher.embed(views), np.array(appearances), people)


def _scenes(data: Path) -> list[Array]:
    """For each scene of three people or more, their appearances in two shots: (2, people, ...)."""
    boxes, random, scenes = defaultdict(list), np.random.default_rng(0), []
    with (data / "wider" / "boxes.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            x, y, width, height = (float(row[name]) for name in ("x", "y", "width", "height"))
            if row["invalid"] == "0" and min(width, height) >= _LEAST_SIDE:
                boxes[row["file"]].append(Face((x, y, width, height), 1))
    for name, faces in boxes.items():
        if len(faces) >= 3:
            pixels = read_photo(data / "wider" / name).pixels
            first = [describe(pixels, face) for face in faces]
            scenes.append(np.array([first, [_second_shot(pixels, face, random) for face in faces]]))
    return scenes


_Trial = tuple[Array, Array]
"""Templates and appearances: the person's confirmed faces, then their face in a crowd, then its strangers."""


def _crowds(faces: _Faces, confirmed: int) -> Iterator[_Trial]:
    random = np.random.default_rng(0)
    for own in (photos for photos in faces.photos if len(photos) > confirmed):
        others = np.flatnonzero(faces.people != faces.people[own[0]])
        for _ in range(_TRIALS):
            rows = [*random.permutation(own)[: confirmed + 1], *random.choice(others, _CROWD, replace=False)]
            yield faces.templates[rows], faces.appearances[rows]


def _composed(faces: _Faces, scenes: list[Array]) -> Iterator[_Trial]:
    """Press photos' faces, with the hair and clothes of people who stood in one scene, and then in others."""
    random = np.random.default_rng(0)
    everyone = [(number, each) for number, scene in enumerate(scenes) for each in range(scene.shape[1])]
    for templates, _ in _crowds(faces, 1):
        number, person = everyone[random.integers(len(everyone))]
        beside = np.delete(scenes[number][1], person, axis=0)
        elsewhere = [
            scenes[other][1][each] for other, each in random.permutation(everyone) if other != number
        ]
        strangers = [*random.permutation(beside), *elsewhere[:_CROWD]][:_CROWD]
        yield templates, np.array([*scenes[number][:, person], *strangers])


def _suggested(trials: Iterator[_Trial], confirmed: int, matcher: Matcher) -> list[str]:
    found, pictures = [], [*range(confirmed), *[confirmed] * _CROWD]
    for templates, appearances in trials:
        there, gone = np.arange(len(pictures)), np.delete(np.arange(len(templates)), confirmed)
        alone, among, without = (
            suggest(templates[rows], seen[rows], pictures, range(confirmed), matcher)
            for rows, seen in ((there, 0 * appearances), (there, appearances), (gone, appearances))
        )
        found.append(
            [
                any(each.face == confirmed for each in alone),
                any(each.face == confirmed for each in among),
                any(each.face == confirmed and each.sure for each in among),
                any(each.face != confirmed and each.sure for each in among),
                any(each.sure for each in without),
            ]
        )
    shares = np.mean(found, axis=0)
    return [str(len(found) // _TRIALS), *(f"{x:.1%}" for x in shares[:3]), *(f"{x:.2%}" for x in shares[3:])]


def _strangers_spared(faces: _Faces, confirmed: int, matcher: Matcher) -> str:
    """In a batch of everyone else's portraits, for each person who has enough photos."""
    random, spared = np.random.default_rng(0), []
    for own in (photos for photos in faces.photos if len(photos) > confirmed):
        others = np.delete(faces.templates, own, axis=0)
        references = list(faces.templates[random.permutation(own)[:confirmed]])
        found = suggest(others, (), range(len(others)), (), matcher, references=references)
        spared.append(sum(each.sure for each in found) / len(others))
    return f"{np.mean(spared):.3%}"


def _clustered(faces: _Faces, size: int, passing: int, guess: Callable[[Array], list[int]]) -> str:
    """Of `size` people with several photos, those split; of them and the `passing`, those who share an id."""
    random, split, merged = np.random.default_rng(0), [], []
    everyone = faces.photos
    for _ in range(_BATCHES):
        shuffled = [random.permutation(everyone[n])[:_PHOTOS] for n in random.permutation(len(everyone))]
        shuffled.sort(key=lambda photos: len(photos) < 2)
        rows = np.concatenate([*shuffled[:size], *(each[:1] for each in shuffled[size:][::-1][:passing])])
        ids, people = np.array(guess(rows)), faces.people[rows]
        sharers = Counter(number for number, _ in set(zip(ids, people, strict=True)))
        for photos in members(people.tolist()):
            split += [len(set(ids[photos])) > 1] * (len(photos) > 1)
            merged.append(any(sharers[number] > 1 for number in ids[photos]))
    return f"{np.mean(split):.1%} / {np.mean(merged):.1%}"


def _clustering(faces: _Faces, size: int, passing: int, matcher: Matcher) -> list[str]:
    def plain(rows: Array) -> list[int]:
        return cluster(faces.templates[rows], range(len(rows)), same_person_bar(matcher, len(rows)))

    def guise(rows: Array) -> list[int]:
        return cluster_people(faces.templates[rows], range(len(rows)), matcher, faces.appearances[rows])

    return [f"{size} + {passing}", *(_clustered(faces, size, passing, guess) for guess in (plain, guise))]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--matcher", choices=("built-in", "sface"), default="built-in")
    parser.add_argument("--split", choices=("test", "validation"), default="test")
    args = parser.parse_args()
    matcher = MODELS.but(matcher=args.matcher).matcher
    sets = {"press": _press(args, matcher), "studio": _studio(args, matcher)}
    rows = [
        [name, n, *_suggested(_crowds(sets[name], n), n, matcher), _strangers_spared(sets[name], n, matcher)]
        for name, n in (("press", 1), ("press", 3), ("studio", 1))
    ]
    rows.append(["composed", 1, *_suggested(_composed(sets["press"], _scenes(args.data)), 1, matcher), ""])
    ranks, wrong = ["first by face", "first", "sure"], ["wrong: there", "wrong: absent", "one stranger"]
    print(markdown(["photos", "confirmed", "people", *ranks, *wrong], rows))
    batches = [("press", 10, 0), ("press", 10, 10), ("press", 100, 0), ("studio", 10, 0)]
    rows = [[name, *_clustering(sets[name], size, more, matcher)] for name, size, more in batches]
    print(markdown(["photos", "people", "average linkage: split / merged", "Guise"], rows))


if __name__ == "__main__":
    main()
