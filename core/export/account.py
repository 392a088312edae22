"""The publishable summary: method, settings, versions, counts and limits.

No name, path, picture, seed or box may enter it, and so no text of the user's and no error message either.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from guise.core.domain.outcome import Verdict
from guise.core.domain.recipe import ATTRIBUTES, WITH_STRENGTH, Recipe, Target
from guise.core.export.job import Job, Settings
from guise.core.export.page import page, table, tag
from guise.core.export.report import FAILED, NO_FACE, Entry
from guise.core.media.files.writing import Slot, write_bytes
from guise.core.version import VERSION

_METHOD = (
    "Faces were found automatically, or marked by hand. An altered face is a synthetic one, drawn by a "
    "statistical model in the pose, expression and light of the original. A face that "
    "could not be altered safely was covered. Each file was made anew, without the original's location, "
    "device tags or previews."
)
_LIMITS = (
    "A face that was not found is unchanged, and is not counted here.",
    "Age is estimated from the face, and a child may have been taken for an adult.",
    "Hair, body, clothes, voice, surroundings and the story itself can still identify someone.",
    "Gender, race and age are apparent ones: statistics of appearance, and no facts about anyone.",
)
_VERDICTS = {
    Verdict.CLEAR: "Faces altered, and no longer matched",
    Verdict.CLOSE: "Faces altered, but too close to call",
    Verdict.MATCHED: "Faces altered, but still matched",
    Verdict.UNPROTECTED: "Faces altered with settings that do not protect",
    Verdict.UNCHECKED: "Faces altered, and not checked",
    Verdict.COVERED: "Faces covered",
    Verdict.SPARED: "Faces left as they were, on purpose",
}
_DONE = {"remove": "removed", "keep": "kept", "cover": "covered", "alter": "altered like anyone else"}
_IDENTITIES = {"replace": "a new person each time", "pseudonym": "one new person for each", "keep": "kept"}
_SOUND = {
    "keep": "unchanged",
    "mute": "removed",
    "disguise": "voices disguised",
    "spans": "voices disguised in chosen parts, and unchanged elsewhere",
}


def _counts(entries: Sequence[Entry], total: int) -> Iterable[tuple[str, int]]:
    written = [entry for entry in entries if entry.output]
    faces = Counter(face.verdict for entry in written for face in entry.faces)
    dismissed = [each for entry in written for each in entry.dismissed]
    counts = {
        "Files written": len(written),
        "Of those, with no face found and the picture unaltered": sum(
            each.status == NO_FACE for each in written
        ),
        "Files left out since no face was found": sum(
            each.status == NO_FACE and not each.output for each in entries
        ),
        "Files that failed": sum(each.status == FAILED for each in entries),
        "Files not reached, as the export was stopped": total - len(entries),
        "Faces": faces.total(),
        **{words: faces[verdict] for verdict, words in _VERDICTS.items()},
        "Other regions covered": sum(len(each.regions) for each in written),
        "Detections dismissed as no face": len(dismissed),
        "Of those, clear faces, which are left unaltered": sum(bool(each.concerns) for each in dismissed),
    }
    return [(name, count) for name, count in counts.items() if count or name in ("Files written", "Faces")]


def _target(target: Target | None) -> str:
    return (
        f"{' + '.join(target.classes) or 'neutral'}, at intensity {target.intensity:g}" if target else "kept"
    )


def _identity(recipe: Recipe) -> str:
    usual = recipe.identity_strength == 1 or recipe.identity not in WITH_STRENGTH
    strength = "" if usual else f", at strength {recipe.identity_strength:g}"
    return _IDENTITIES.get(recipe.identity, recipe.identity) + strength


def _settings(
    settings: Settings, recipes: Sequence[Recipe], entries: Sequence[Entry]
) -> Iterable[tuple[str, str]]:
    altering = [recipe for recipe in recipes if recipe.action == "alter"]
    choices = {
        "Identity": [_identity(each) for each in altering],
        **{f"Apparent {name}": [_target(getattr(each, name)) for each in altering] for name in ATTRIBUTES},
        "Spectacles": [_DONE[each.spectacles] for each in altering],
        "Faces that were taken for a child's": [_DONE[each.children] for each in altering],
        "Cover": [f"{each.cover}, over the {each.cover_area}" for each in recipes],
        "Sound": [
            _SOUND[settings.video.voices] if each.details["sound"] else "none"
            for each in entries
            if each.output and "sound" in each.details
        ],
        "IPTC digital source type": ["written where the format allows" if settings.disclose else "left out"],
        "Visible label": ["yes" if settings.label else "no"],
        "Date and copyright notice": ["kept" if settings.keep_credits else "removed"],
        "Reversible with a key": ["yes" if settings.recovery_key else "no"],
    }
    return [(name, "; ".join(sorted(set(values)))) for name, values in choices.items() if values]


def _versions(settings: Settings) -> Iterable[tuple[str, str]]:
    yield "Guise", VERSION
    yield "Detector", "built-in and YuNet" if settings.models.with_yunet else "built-in"
    yield "Face model", "the user's own" if settings.models.choice.face_model else "built-in"
    if settings.verify:
        yield "Recogniser for the check", f"{settings.models.matcher.name} ({settings.models.matcher.id})"


def _recipes(job: Job) -> list[Recipe]:
    """All that were asked for. A project's faces have their own, as do those of a first pass."""
    if job.recipes is not None:
        return list(job.recipes)
    if job.edit:
        return [job.recipe, *job.edit.recipes]
    own = [face.recipe for face in job.marks.faces if not face.dismissed] if job.marks else []
    return own if own and job.marks and job.marks.values is None else [job.recipe, *own]


def write_summary(
    slot: Slot, entries: Sequence[Entry], jobs: Sequence[Job], settings: Settings, verdicts: Sequence[str]
) -> None:
    """A stopped export has more `jobs` than `entries`. `verdicts` are the check's and the schemes'."""
    recipes = [recipe for job in jobs for recipe in _recipes(job)]
    content = page(
        "summary",
        "How the faces were protected",
        tag("h2", "Method"),
        tag("p", _METHOD),
        tag("h2", "Counts"),
        table(_counts(entries, len(jobs))),
        tag("h2", "Settings"),
        table(_settings(settings, recipes, entries)),
        tag("h2", "Versions"),
        table(_versions(settings)),
        tag("h2", "Limits"),
        tag("ul", *(tag("li", each) for each in (*verdicts, *_LIMITS) if each)),
    )
    write_bytes(slot, content)
