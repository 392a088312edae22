"""Strangers of one race who are taken for one person: python -m benchmarks.strangers [--matcher sface]

`--split validation` takes other people of FairFace, and also works out the bars from them. They are set by
the worst race of the five with enough faces: for sparing (SFace 0.53, built-in 0.43), for staying one person
in a film (0.50, 0.34), and the lowest for an id (0.47, 0.29). The check and k-same keep lower bars, since a
match too many only makes them more careful.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.loaded import MODELS
from benchmarks.tables import markdown
from guise.core.domain.arrays import Array
from guise.core.domain.errors import UsageError
from guise.core.domain.face import keypoints_of
from guise.core.domain.recipe import Recipe
from guise.core.recognition.matcher import FALSE_MATCHES, MATCHERS, Matcher
from guise.core.recognition.verification import pair_scores
from guise.core.schemes.clustering import cluster_people
from guise.core.schemes.headcount import k_same_among
from guise.core.schemes.registry import Registry
from guise.core.schemes.sparing import find_spared
from guise.core.schemes.subject import Subject
from guise.core.video.edit import Edit, Tracklet
from guise.core.video.gallery import Gallery
from guise.core.video.linking import link, referenced
from guise.core.video.reidentifying import TrackIdentity
from guise.core.video.tracks import TrackLog
from guise.training.face_sets import data_parser
from guise.training.fairface import Portrait, load_portraits

_PARTS = {"validation": ("model",), "test": ("judge", "test")}
_FACES = 5000  # drawn of each race, for each trial
_VIEWS, _VIEWS_A_SECOND = 12, 4  # of each stranger in a film
_CAMERA_FRAMES = 12  # a second
_ENOUGH = 500  # faces of a race to set a bar by; among fewer, the people whom FairFace repeats would set it
_ALLOWED = {"sparing": FALSE_MATCHES, "a match": 0.002, "an id": 0.005}  # of the worst race's pairs


def _views(portrait: Portrait, matcher: Matcher) -> Array:
    """The templates of the picture and of its mirror image, which stands in for another frame."""
    pixels, points = portrait.pixels, keypoints_of(portrait.landmarks)
    mirrored = points[[1, 0, 2, 4, 3]] * (-1, 1) + (pixels.shape[1] - 1, 0)
    return matcher.extract([(pixels, points), (pixels[:, ::-1].copy(), mirrored)])


def _races(args: argparse.Namespace, matcher: Matcher) -> dict[str, Array]:
    """For each race (people, 2, d)."""
    races, views = [], []
    for part in _PARTS[args.split]:
        portraits = load_portraits(args.data, part, args.cache)
        stored = args.cache / f"fairface-{part}-{matcher.id}-views.npy"
        if not stored.exists():
            np.save(stored, [_views(each, matcher) for each in portraits])
        races += [each.race for each in portraits]
        views += list(matcher.comparable(np.load(stored)))
    return {race: np.array(views)[np.array(races) == race] for race in sorted(set(races))}


def _sharing(ids: Sequence[Hashable]) -> float:
    return sum(count for count in Counter(ids).values() if count > 1) / len(ids)


def _subjects(people: Array) -> list[Subject]:
    return [Subject(Path(str(n)), 1, row, row[:2]) for n, row in enumerate(people[:, 0])]


def _spared(people: Array, matcher: Matcher) -> float:
    """The last, by photos of the others. No further face shows how alike these strangers are."""
    return len(find_spared(list(people[:-1, 0]), people[-1:, 0], "a", matcher))


def _clustered(people: Array, matcher: Matcher) -> float:
    return _sharing(cluster_people(people[:, 0], range(len(people)), matcher))


def _registered(people: Array, matcher: Matcher) -> float:
    """One at a time, as a film's people are."""
    registry = Registry()
    return _sharing([registry.identify([each], matcher)[0] for each in _subjects(people)])


def _uncounted(people: Array, matcher: Matcher) -> float:
    try:
        return 1 - k_same_among(_subjects(people), [None] * len(people), 2, matcher).people / len(people)
    except UsageError:
        return 1 - 1 / len(people)


def _film(shots: Array, matcher: Matcher) -> tuple[list[Tracklet], set[int]]:
    """Each shot is one unbroken track of some people in turn. Returns the tracklet of each, halfway through
    their time, and those whom a photo of the first spares."""
    logs, places = dict[int, TrackLog](), list[tuple[int, int]]()
    for number, people in enumerate(shots):
        frames = list(range(_VIEWS * len(places), _VIEWS * (len(places) + len(people))))
        views = [each[n % 2] for each in people for n in range(_VIEWS)]
        logs[number] = TrackLog(frames[0], frames[-1], 1, views=frames, templates=views)
        logs[number].note(frames[0], None)
        places += [(number, frame) for frame in frames[_VIEWS // 2 :: _VIEWS]]
    times = np.arange(_VIEWS * len(places)) / _VIEWS_A_SECOND
    edit = Edit(Recipe(seed=0), link(logs, times, matcher, lambda _: np.zeros(1)))
    return [edit.tracklet_at(*each) for each in places], referenced(
        edit.lanes, logs, [shots[0, 0, 0]], matcher
    )


def _spared_in_film(shots: Array, matcher: Matcher) -> float:
    (_, stranger), spared = _film(shots, matcher)
    return stranger.sure and stranger.person in spared


def _in_lanes(people: Array, matcher: Matcher) -> float:
    return _sharing([each.person for each in _film(people[:, None], matcher)[0]])


def _spared_on_camera(people: Array, matcher: Matcher) -> float:
    """The spared face stays for 3 s, and in 1 s its template turns into the stranger's, as in a dissolve."""
    who, references = TrackIdentity(0), [people[0, 0]]
    for mix in (
        *np.tile(people[0], (_CAMERA_FRAMES * 3 // 2, 1)),
        *np.linspace(people[0, 0], people[1, 0], _CAMERA_FRAMES),
    ):
        who.match(mix / np.linalg.norm(mix), references, [], matcher)
    return who.reference is not None


def _on_camera(people: Array, matcher: Matcher) -> float:
    """One after another, a minute apart."""
    gallery, visits = Gallery(matcher), [(row, 60.0 * n) for n, row in enumerate(people[:, 0])]
    return _sharing([gallery.recognise(*each, [], None) or gallery.add(*each) for each in visits])


_TRIALS: list[tuple[str, int, Callable[[Array, Matcher], float]]] = [
    ("spared for one person", 2, _spared),
    ("spared for one of two", 3, _spared),
    ("spared in a film, after a cut", 2, lambda people, matcher: _spared_in_film(people[:, None], matcher)),
    ("spared in a film, in one track", 2, lambda people, matcher: _spared_in_film(people[None], matcher)),
    ("spared on camera, after a dissolve", 2, _spared_on_camera),
    *(("share an id", size, _clustered) for size in (2, 10, 50)),
    *(("share an id, registered in turn", size, _registered) for size in (10, 50)),
    ("share a film's lane", 10, _in_lanes),
    ("share a new face on camera", 10, _on_camera),
    ("not counted for k-same", 10, _uncounted),
]


def _scores(people: Array) -> Array:
    return pair_scores(people[:, 0], np.arange(len(people)))[1]


def _bars(races: Iterable[Array], matcher: Matcher) -> str:
    scores, rows = [_scores(each) for each in races if len(each) >= _ENOUGH], []
    for name, share in _ALLOWED.items():
        level = max(np.quantile(each, 1 - share) for each in scores)
        below = (matcher.fair_threshold - level) / (matcher.threshold - matcher.catch_threshold)
        rows.append([name, f"{share:.1%}", f"{level:.3f}", f"{below:.2f}"])
    return markdown(["bar for", "the worst race's pairs", "reach", "steps below the fair threshold"], rows)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--matcher", choices=MATCHERS, default="built-in")
    parser.add_argument("--split", choices=tuple(_PARTS), default="test")
    args = parser.parse_args()
    matcher, random = MODELS.but(matcher=args.matcher).matcher, np.random.default_rng(0)
    races = _races(args, matcher)
    if args.split == "validation":
        print(_bars(races.values(), matcher))
    rows = [["people", "", *map(len, races.values())]]
    for name, level in (("match", matcher.threshold), ("catch", matcher.catch_threshold)):
        rows.append([f"reach {name}", 2, *(f"{(_scores(e) >= level).mean():.2%}" for e in races.values())])
    for name, size, trial in _TRIALS:
        shares = [
            np.mean([trial(random.choice(each, size, replace=False), matcher) for _ in range(_FACES // size)])
            for each in races.values()
        ]
        rows.append([name, size, *(f"{share:.2%}" for share in shares)])
    print(markdown(["", "strangers", *races], rows))


if __name__ == "__main__":
    main()
