"""What SFace still learns from a protected photo: `python -m benchmarks.privacy --deface DIR`.

It prints Markdown tables. YuNet and SFace must be installed, or in the folder that GUISE_MODELS names.
"""

import json
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score

from benchmarks.loaded import MODELS
from benchmarks.peers import add_deface_option
from benchmarks.privacy_trial import SAME_AREA, STRENGTHS, TWICE, Outcomes, run_trial
from benchmarks.tables import markdown, rate
from guise.core.domain.arrays import Array
from guise.core.domain.outcome import STILL_MATCHED
from guise.core.protect.rates import RATES_FILE
from guise.core.recognition.matcher import FALSE_MATCHES
from guise.core.recognition.verification import unit
from guise.training.face_sets import FaceSet, data_parser, load_face_set
from guise.training.fairface import load_portraits

_MAIN = ("Guise", TWICE, "blur", "pixelate", "solid", SAME_AREA)
_TAUGHT = ("Guise", "blur", SAME_AREA)  # the methods on whose output an attacker is trained
_SCHEMES = ("pseudonym", "average", "noise", "negate", "scale 0.5", *STRENGTHS.values())
_PAPER = (0.914, 0.943, 0.951, 0.966)  # Table III: Face++'s confidence that identity changed, by strength


def pairs_of(faces: FaceSet, people: int | None) -> FaceSet:
    """The first two photos of each person who has two, in adjacent rows."""
    names = [name for name, count in Counter(faces.people).items() if count > 1]
    chosen = np.random.default_rng(0).permutation(names)[:people]
    return faces.where(np.concatenate([np.flatnonzero(faces.people == name)[:2] for name in chosen]))


def _trial(faces: FaceSet, methods: tuple[str, ...], deface: Path | None = None) -> dict[str, Outcomes]:
    return run_trial([Path(file) for file in faces.files], faces.landmarks, methods, deface)


def _strangers(scores: Array) -> Array:
    person = np.arange(len(scores)) // 2
    return scores[person[:, None] != person]


def _other_photo(scores: Array) -> Array:
    rows = np.arange(len(scores))
    return scores[rows, rows ^ 1]


def _rank_one(scores: Array) -> float:
    """How often a probe (a row) is nearest to its own person, in a gallery of everyone's other photo."""
    first = np.concatenate([scores[side::2, 1 - side :: 2].argmax(axis=1) for side in (0, 1)])
    return float((first == np.tile(np.arange(len(scores) // 2), 2)).mean())


def _ranking(scores: Array) -> str:
    genuine, impostor = _other_photo(scores), _strangers(scores)
    truth = np.arange(len(genuine) + len(impostor)) < len(genuine)
    auc = roc_auc_score(truth, np.concatenate([genuine, impostor]))
    return f"{_rank_one(scores):.1%} / {auc:.2f}"


def _matches(method: str, outcomes: Outcomes, similarity: Array, threshold: float, rows: Array) -> Array:
    """A missed face counts as a match, and one that Guise covered instead of altering is left out."""
    counted = rows & ~(outcomes.were("covered") & outcomes.were("altered").any())
    return ((similarity >= threshold) | (outcomes.were("missed") & (method != "none")))[counted]


def _rates(results: dict[str, Outcomes], threshold: float, groups: dict[str, Array]) -> str:
    originals, lines = np.array(results["none"].templates), []
    for method, outcomes in results.items():
        scores = np.array(outcomes.templates) @ originals.T
        for group, rows in groups.items():
            covered = f"{outcomes.were('covered')[rows].mean():.1%}" if outcomes.were("altered").any() else ""
            missed = "" if method == "none" else outcomes.were("missed")[rows].sum()
            similarities = _other_photo(scores), scores.diagonal()
            matches = [rate(_matches(method, outcomes, each, threshold, rows)) for each in similarities]
            lines.append([f"{method}{group}", rows.sum(), *matches, covered, missed])
    return markdown(
        ["method", "photos", "match another photo", "match own original", "covered", "missed"], lines
    )


def _trained(method: str, taught: dict[str, Outcomes], results: dict[str, Outcomes]) -> Array:
    """Scores of an attacker who learns to map results back to originals. Against Guise he also uses its
    model."""

    def features(outcomes: Outcomes) -> Array:
        parts = [outcomes.templates, *([outcomes.readings] if method == "Guise" else [])]
        return np.hstack([unit(np.array(part)) for part in parts])

    target = features(taught["none"])
    mapping = RidgeCV(np.logspace(-1, 3, 9)).fit(features(taught[method]), target - target.mean(axis=0))
    return (
        unit(mapping.predict(features(results[method])))
        @ unit(features(results["none"]) - target.mean(axis=0)).T
    )


def _attacks(results: dict[str, Outcomes], taught: dict[str, Outcomes], threshold: float) -> str:
    originals, lines = np.array(results["none"].templates), []
    for method, outcomes in results.items():
        altered = np.array(outcomes.templates)
        trained = _ranking(_trained(method, taught, results)) if method in _TAUGHT and taught else ""
        alike = f"{(_strangers(altered @ altered.T) >= threshold).mean():.1%}"
        lines.append([method, _ranking(altered @ originals.T), _ranking(altered @ altered.T), trained, alike])
    return markdown(["rank-1 / AUC", "plain", "parrot", "trained", "strangers who match each other"], lines)


def _record(results: dict[str, Outcomes], taught: dict[str, Outcomes], threshold: float, path: Path) -> None:
    """Save the rates that the app quotes, with the models that they hold for."""
    altered = np.array(results["Guise"].templates)
    similarity = (altered * results["none"].templates).sum(axis=1)
    own = _matches("Guise", results["Guise"], similarity, threshold, np.ones(len(similarity), bool))
    record = {
        "version": 1,
        "face_model": MODELS.face_model.id,
        "recogniser": MODELS.matcher.id,
        "people": len(similarity) // 2,
        "own": round(float(own.mean()), 3),
        "parrot": round(_rank_one(altered @ altered.T), 3),
        "trained": round(_rank_one(_trained("Guise", taught, results)), 3),
    }
    path.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def _identity_changes(results: dict[str, Outcomes], threshold: float) -> str:
    """The paper's Table III. It has no check of the result, so these rows have none."""
    lines = []
    for (strength, method), confidence in zip(STRENGTHS.items(), _PAPER, strict=True):
        altered = results[method].were("altered")
        similarity = (np.array(results[method].templates) * results["none"].templates).sum(axis=1)[altered]
        lines.append(
            [strength, f"100% / {confidence}", rate(similarity < threshold), f"{similarity.mean():.2f}"]
        )
    return markdown(["strength", "paper: changed / confidence", "changed", "mean similarity"], lines)


def _by_race(data: Path, cache: Path, count: int | None, threshold: float) -> str:
    portraits = load_portraits(data, "test", cache)[:count]
    meshes = np.array([each.landmarks for each in portraits])
    results = run_trial([each.path for each in portraits], meshes, ["Guise"])
    outcomes, races = results["Guise"], np.array([each.race for each in portraits])
    similarity = (np.array(outcomes.templates) * results["none"].templates).sum(axis=1)
    groups = {race: races == race for race in np.unique(races)} | {"all": np.ones(len(races), bool)}
    shares = {
        "covered: still matched": np.array([each.reason == STILL_MATCHED for each in outcomes.verdicts]),
        "covered: any cause": outcomes.were("covered"),
        "too close to call": np.array([each.close for each in outcomes.verdicts]),
        "missed": outcomes.were("missed"),
    }
    lines = [
        [race, rows.sum(), rate(_matches("Guise", outcomes, similarity, threshold, rows))]
        + [f"{each[rows].mean():.1%}" for each in shares.values()]
        for race, rows in groups.items()
    ]
    return markdown(["FairFace's label", "photos", "match own original", *shares], lines)


def _threshold(faces: FaceSet, cache: Path, split: str) -> float:
    """Where SFace accepts 0.1% of pairs of strangers, among the unaltered photos."""
    stored = cache / f"privacy-originals-{split}.npy"
    if not stored.exists():
        np.save(stored, _trial(faces, ())["none"].templates)
    originals = np.load(stored)
    return float(np.quantile(_strangers(originals @ originals.T), 1 - FALSE_MATCHES))


def main() -> None:
    parser = data_parser(__doc__)
    add_deface_option(parser)
    parser.add_argument("--split", choices=("test", "validation"), default="test")
    parser.add_argument("--people", type=int, help="default: all who have two photos")
    parser.add_argument(
        "--taught", type=int, default=350, help="`train` people that the attacker learns from"
    )
    parser.add_argument("--only", choices=("default", "schemes", "race"))
    parser.add_argument(
        "--record", type=Path, help=f"save the rates that the app quotes: models/{RATES_FILE}"
    )
    args = parser.parse_args()
    lfw = load_face_set(args.data, "lfw", args.cache)
    threshold = _threshold(pairs_of(lfw.split(args.split), None), args.cache, args.split)
    print(f"SFace's threshold: {threshold:.3f}\n", flush=True)
    if args.only in (None, "default"):
        faces = pairs_of(lfw.split(args.split), args.people)
        results = _trial(faces, _MAIN, args.deface)
        print(_rates(results, threshold, {"": np.ones(len(faces), bool)}), flush=True)
        genders = {f", {gender}": faces.genders == gender for gender in np.unique(faces.genders)}
        print(_rates({key: results[key] for key in ("none", "Guise")}, threshold, genders), flush=True)
        taught = _trial(pairs_of(lfw.split("train"), args.taught), _TAUGHT) if args.taught else {}
        print(_attacks(results, taught, threshold), flush=True)
        if args.record and taught:
            _record(results, taught, threshold, args.record)
    if args.only in (None, "schemes"):
        faces = pairs_of(lfw.split(args.split), args.people or 50)
        results = _trial(faces, _SCHEMES)
        print(
            _rates(results, threshold, {"": np.ones(len(faces), bool)}),
            _attacks(results, {}, threshold),
            sep="\n",
        )
        print(_identity_changes(results, threshold), flush=True)
    if args.only in (None, "race"):
        print(_by_race(args.data, args.cache, args.people, threshold))


if __name__ == "__main__":
    main()
