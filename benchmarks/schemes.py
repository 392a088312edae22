"""The figures of docs/measurements.md: python -m benchmarks.schemes [counts] [groups] [pseudonyms]

Needs SFace (see `guise models`). It judges the pictures, and plays no part in making them.
"""

import argparse
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.loaded import MODELS, WITH_SFACE
from benchmarks.privacy_trial import blanked
from benchmarks.tables import markdown, rate
from guise.core.detection.detect import face_from_mesh
from guise.core.detection.mesh import Region, fit_mesh
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import UsageError
from guise.core.domain.face import keypoints_of
from guise.core.domain.recipe import Recipe
from guise.core.media.photo.formats import FORMATS
from guise.core.media.photo.photo import as_saved, read_photo
from guise.core.protect.check import protect
from guise.core.protect.pipeline import Analysis, analyse
from guise.core.recognition.matcher import MATCHERS, Matcher
from guise.core.schemes.clustering import members
from guise.core.schemes.keys import Key
from guise.core.schemes.plan import Options, plan_batch
from guise.core.schemes.subject import Subject
from guise.core.suppression.labelled import Labelled
from guise.training.face_sets import FaceSet, data_parser, load_face_set
from guise.training.template_sets import lfw_comparable

_BATCHES = 100
_PHOTOS = 5  # of one person in a batch, at most
_K_BATCHES = (3, 4, 5, 10, 30)  # people; k is 5
_L = 10


def _batches(faces: Labelled, size: int) -> Iterator[Labelled]:
    """Random sets of `size` people who have two photos or more."""
    random = np.random.default_rng(0)
    people = [photos for photos in members(faces.people.tolist()) if len(photos) > 1]
    for _ in range(_BATCHES):
        chosen = random.choice(len(people), size, replace=False)
        yield faces.where(np.concatenate([random.permutation(people[n])[:_PHOTOS] for n in chosen]))


def _true_k(faces: Labelled, size: int, matcher: Matcher) -> str:
    """Batches that k-same refused, and those in which some group has fewer people than it reported."""
    refused = overstated = 0
    for batch in _batches(faces, size):
        subjects = [Subject(Path(str(n)), 1, row, row[:2]) for n, row in enumerate(batch.templates)]
        recipes = [Recipe(identity="k-same", seed=0)] * len(batch)
        try:
            plan = plan_batch(subjects, recipes, Options(), model=MODELS.face_model, matcher=matcher, seed=0)
        except UsageError:
            refused += 1
            continue
        together = members([recipe.residual for recipe in plan.recipes])
        overstated += min(len(set(batch.people[group])) for group in together) < plan.achieved["k"]
    return f"{refused / _BATCHES:.0%}, {overstated / _BATCHES:.0%}"


def counts(args: argparse.Namespace) -> None:
    rows = []
    for name in MATCHERS:
        matcher = MODELS.but(matcher=name).matcher
        faces = lfw_comparable(args, matcher, args.split)
        rows.append([name, *(_true_k(faces, size, matcher) for size in _K_BATCHES)])
    print(markdown(["refused, overstated", *(f"{size} people" for size in _K_BATCHES)], rows))


@dataclass(frozen=True, eq=False)
class _Sitter:
    pixels: Pixels
    analysis: Analysis
    subject: Subject
    judged: Array


def _judge() -> Matcher:
    return WITH_SFACE.matcher


@functools.cache
def _sitters(data: Path, cache: Path, split: str, count: int) -> list[tuple[_Sitter, _Sitter]]:
    """Two photos of each of the first people whose faces can be altered in both."""
    faces = load_face_set(data, "lfw", cache).split(split)
    pairs = []
    for photos in members(faces.people.tolist()):
        if len(photos) > 1 and (one := _sitter(faces, photos[0])) and (other := _sitter(faces, photos[1])):
            pairs.append((one, other))
        if len(pairs) == count:
            break
    return pairs


def _sitter(faces: FaceSet, row: int) -> _Sitter | None:
    path, points = Path(faces.files[row]), faces.keypoints[row]
    pixels = read_photo(path).pixels
    face = face_from_mesh(pixels, faces.landmarks[row].astype(float), 1.0)
    analysis = analyse(pixels, face, MODELS)
    if not analysis.alterable:
        return None
    template, judged = (matcher.embed([(pixels, points)])[0] for matcher in (MODELS.matcher, _judge()))
    return _Sitter(pixels, analysis, Subject(path, 1, template, analysis.residual), judged)


def _altered(sitters: Sequence[_Sitter], recipes: Sequence[Recipe]) -> tuple[Array, Array]:
    """The judge's templates of the checked JPEG exports, aligned afresh, and which were not covered."""
    saved = functools.partial(as_saved, format=FORMATS["JPEG"])
    templates, shown = [], []
    for sitter, recipe in zip(sitters, recipes, strict=True):
        checked = protect(sitter.pixels, [sitter.analysis], [recipe], MODELS.matcher, as_saved=saved)
        pixels, before = saved(checked.pixels), np.asarray(sitter.analysis.face.landmarks)
        after = fit_mesh(pixels, Region.around(before), passes=1)
        templates.append(_judge().embed([(pixels, keypoints_of(before if after is None else after))])[0])
        shown.append(checked.outcomes[0].action == "altered")
    return np.array(templates), np.array(shown)


def _blanked(sitters: Sequence[_Sitter]) -> Array:
    """The judge's templates with each face filled with grey: what hair and outline tell him."""
    meshes = [np.asarray(sitter.analysis.face.landmarks) for sitter in sitters]
    views = [
        (blanked(each.pixels, mesh), keypoints_of(mesh)) for each, mesh in zip(sitters, meshes, strict=True)
    ]
    return _judge().embed(views)


def groups(args: argparse.Namespace) -> None:
    first, second = zip(*_sitters(args.data, args.cache, args.split, args.gallery), strict=True)
    galleries = [np.array([sitter.judged for sitter in photos]) for photos in (first, second)]
    chance = f"{1 / len(first):.1%}"
    schemes = [("k-same", Options(k=k), f"k-same, k = {k}", f"1/k = {1 / k:.0%}") for k in (2, 5, 10)]
    schemes += [("l-diverse", Options(diversity=_L), f"l-diverse, L = {_L}", chance)]
    schemes += [("average", Options(), "average", chance)]
    schemes += [(identity, Options(), identity, "none") for identity in ("noise", "negate")]
    rows = []
    for identity, options, name, ideal in schemes:
        recipes = [Recipe(identity=identity, seed=n) for n in range(len(first))]
        subjects = [sitter.subject for sitter in first]
        plan = plan_batch(subjects, recipes, options, model=MODELS.face_model, matcher=MODELS.matcher, seed=0)
        templates, shown = _altered(first, plan.recipes)
        hits = [(templates @ gallery.T).argmax(axis=1) == np.arange(len(first)) for gallery in galleries]
        rows.append([name, ideal, *(rate(hit[shown]) for hit in hits), f"{1 - shown.mean():.0%}"])
    print(
        markdown(
            ["scheme", "bound in theory", "rank-1, same photo", "rank-1, another photo", "covered"], rows
        )
    )


def pseudonyms(args: argparse.Namespace) -> None:
    first, second = zip(*_sitters(args.data, args.cache, args.split, args.gallery), strict=True)

    def under(secret: bytes, sitters: Sequence[_Sitter]) -> tuple[Array, Array]:
        seeds = [Key(secret).pseudonym_seed(str(person)) for person in range(len(sitters))]
        return _altered(sitters, [Recipe(identity="pseudonym", seed=seed) for seed in seeds])

    named = under(b"one", first)
    everyone, own = np.ones(len(first), bool), np.eye(len(first), dtype=bool)
    against = {
        "another photo, same key": (named, under(b"one", second)),
        "another photo, other key": (named, under(b"other", second)),
        "the same photo, other key": (named, under(b"other", first)),
        "another photo, unaltered": (named, (np.array([sitter.judged for sitter in second]), everyone)),
        "control: two photos, both faces blanked": (
            (_blanked(first), everyone),
            (_blanked(second), everyone),
        ),
    }
    rows = []
    for name, ((probes, shown), (gallery, visible)) in against.items():
        scores, both = probes @ gallery.T, shown[:, None] & visible
        matched, first_rank = scores >= _judge().threshold, own[np.arange(len(own)), scores.argmax(axis=1)]
        rows.append(
            [
                name,
                rate(matched[own & both]),
                rate(first_rank[shown & visible]),
                f"{matched[~own & both].mean():.1%}",
            ]
        )
    print(markdown(["compared with", "matches", "rank-1", "other people match"], rows))
    print(f"Covered, and left out: {1 - named[1].mean():.0%} of {len(first)}")


def main() -> None:
    parts = {part.__name__: part for part in (counts, groups, pseudonyms)}
    parser = data_parser(__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; default: all")
    parser.add_argument("--split", choices=("test", "validation"), default="test", help="tune on validation")
    parser.add_argument("--gallery", type=int, default=120, help="people whose pictures are altered")
    args = parser.parse_args()
    for name in args.parts or parts:
        parts[name](args)


if __name__ == "__main__":
    main()
