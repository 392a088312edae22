"""From options to a recipe, settings and a gate, refusing a wrong call before any work."""

import itertools
import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from guise.core.domain.errors import InputError, UsageError
from guise.core.domain.recipe import ATTRIBUTES, COMPUTED, DEFAULT_INTENSITY, WITH_STRENGTH, Recipe, Target
from guise.core.export.gate import Gate
from guise.core.export.inputs import Input, PassedOver, is_video, search
from guise.core.export.job import Settings
from guise.core.export.presets import load_preset
from guise.core.export.single import matcher_for
from guise.core.media.files.paths import typed_path
from guise.core.media.photo.photo import photo_from
from guise.core.media.video.export import VideoExport
from guise.core.render.label import check_label
from guise.loading import models_of

if TYPE_CHECKING:
    from guise.core.schemes.plan import Options as Schemes

Given = Mapping[str, Any]
"""Options that are `understood`."""

_NO_KEY = "needs --key-file; 'guise key new FILE' makes a key"
_IDLE = {
    "intensity": "--intensity had no effect: it is for a --gender, --race or --age without one of its own.",
    "identity_strength": "--identity-strength had no effect: this --identity has no strength.",
}


def _among(given: Given, kind: Any) -> dict[str, Any]:
    """The options that have the names of a dataclass's fields."""
    return {each.name: given[each.name] for each in fields(kind) if each.name in given}


def photos_and_videos(
    paths: Sequence[Path], cancel: threading.Event | None = None
) -> tuple[list[Input], list[Input], list[PassedOver]]:
    """Among files and in folders, and all else that was met."""
    (inputs, passed), photos, videos = search(paths), list[Input](), list[Input]()
    for each in itertools.takewhile(lambda _: not (cancel and cancel.is_set()), inputs):
        (videos if is_video(each.path) else photos).append(each)
    return photos, videos, passed


def laid_over(recipe: Recipe, given: Given) -> Recipe:
    # Through a target, so that a value out of range is refused even where no attribute uses it.
    intensity = Target(intensity=given.get("intensity", DEFAULT_INTENSITY)).intensity
    changes = _among(given, Recipe)
    for name in ATTRIBUTES:
        if name in given:
            changes[name] = Target.parse(given[name], intensity)
        elif name in recipe.targets and "intensity" in given:
            changes[name] = replace(recipe.targets[name], intensity=intensity)
    return replace(recipe, **changes)


def recipe_of(given: Given) -> Recipe:
    """The preset, or else the default, with the other options laid over it."""
    try:
        return laid_over(load_preset(given["preset"]) if "preset" in given else Recipe(), given)
    except InputError as error:
        raise UsageError(str(error)) from error


def idle_options(given: Given, recipes: Sequence[Recipe]) -> list[str]:
    """A sentence for each option of the new face that acts on none of these recipes."""
    intensities = {target.intensity for recipe in recipes for target in recipe.targets.values()}
    used = {
        "intensity": "proportions" in given or given.get("intensity") in intensities,
        "identity_strength": any(recipe.identity in WITH_STRENGTH for recipe in recipes),
    }
    return [words for name, words in _IDLE.items() if name in given and not used[name]]


def settings_of(given: Given, recipe: Recipe) -> Settings:
    asked, identity, key = given.get, recipe.identity, None
    for wrong, message in (
        (identity == "pseudonym" and not asked("key_file"), f"pseudonym {_NO_KEY}"),
        (asked("reversible") and not asked("key_file"), f"--reversible {_NO_KEY}"),
        (asked("k") and identity != "k-same", "--k goes with --identity k-same"),
        (asked("l") and identity != "l-diverse", "--l goes with --identity l-diverse"),
        (
            asked("people") and identity not in ("pseudonym", "k-same"),
            "--people goes with pseudonym or k-same",
        ),
        (
            asked("mute") and asked("disguise_voice"),
            "--mute leaves no voice to disguise; give it or --disguise-voice",
        ),
    ):
        if wrong:
            raise UsageError(message)
    if "key_file" in given:
        from guise.core.schemes.keys import load_key
        from guise.core.schemes.registry import matcher_for_key

        try:
            key = load_key(given["key_file"])
        except InputError as error:
            raise UsageError(str(error)) from error
        if identity == "pseudonym":
            given = {**given, "matcher": matcher_for_key(given["key_file"], asked("matcher", "auto"))}
    sound = "mute" if asked("mute") else "disguise" if asked("disguise_voice") else "keep"
    settings = Settings(
        **_among(given, Settings),
        models=models_of(given),
        recovery_key=key if asked("reversible") else None,
        video=VideoExport(**_among(given, VideoExport), sound=sound),
        workers=asked("jobs"),
    )
    if recipe.targets or "model" in given:
        settings.models.face_model.check(recipe)
    if settings.label:
        check_label(settings.label)
    return settings


def schemes_of(given: Given, recipe: Recipe, settings: Settings) -> "Schemes | None":
    """What a first pass over all the faces needs, or None if there is to be none."""
    if recipe.identity not in COMPUTED and not given.get("spare") and "proportions" not in given:
        return None  # spares the plain case the schemes' imports
    from guise.core.schemes.closeness import parse_proportions
    from guise.core.schemes.plan import Options
    from guise.core.schemes.sparing import reference_template

    models = settings.models
    shares = (
        parse_proportions(given["proportions"], models.face_model.classes) if "proportions" in given else {}
    )
    if twice := [name for name in shares if name in given]:
        raise UsageError(f"--{twice[0]} and --proportions both set the {twice[0]}; give one of them")
    references = [
        reference_template(path, matcher_for(settings), detector=models.choice.detector, pixels=photo.pixels)
        for path, photo in map(photo_from, given.get("spare", ()))
    ]
    options = Options(**_among(given, Options), references=references, table=given.get("people"))
    return replace(options, proportions=shares, diversity=given.get("l", options.diversity))


def gate_of(given: Given, inputs: Sequence[Path], private: Sequence[Path] = ()) -> Gate:
    private = [*private, *(given.get(name) for name in ("people", "key_file", "model", "boxes"))]  # type: ignore[list-item]
    if given.get("key_file"):
        from guise.core.schemes.registry import registry_path

        private.append(registry_path(given["key_file"]))
    others = [*given.get("spare", ()), given.get("preset")]
    return Gate(
        inputs,
        [typed_path(each) for each in others if isinstance(each, str | os.PathLike)],
        [each for each in private if isinstance(each, Path)],
        **_among(given, Gate),
    )
