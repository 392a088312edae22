"""Files of templates, and of the models that the user fits: `guise templates` and `guise train`."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from guise.core.devices import choose_device, give_notice
from guise.core.domain.errors import InputError, NoFace, OutputError, UsageError
from guise.core.export.gate import among_exports
from guise.core.export.inputs import PassedOver
from guise.core.media.files.kinds import Kind
from guise.core.media.files.paths import same_file
from guise.core.media.files.writing import Slot, check_writable, staged
from guise.core.mmda.model import FaceModel
from guise.core.mmda.storage import save_model
from guise.core.recognition.extract import extract
from guise.core.suppression.archive import EXTRAS, read_plain, write_archive
from guise.core.suppression.gender import load_pair
from guise.core.suppression.suppressor import Suppressor
from guise.core.suppression.variants import suppressor_path
from guise.core.tables import file_of
from guise.loading import models_of
from guise.request import Given, photos_and_videos

Item = TypeVar("Item")
Track = Callable[[Sequence[Item]], Iterable[Item]]
"""Gives the photos one by one, and may show the progress."""
Warn = Callable[[str], None]


@dataclass(frozen=True)
class Exported:
    """No file is written for a `count` of 0. `failures` are the photos that have no row."""

    count: int
    suppressor: Suppressor
    failures: Sequence[InputError]
    passed_over: Sequence[PassedOver]


def _admit(output: Path, kind: Kind, inputs: Sequence[Path], given: Given, warn: Warn) -> Slot:
    """Refuse, before the slow work, an output that could not or must not be written."""
    suffix, slot = ".npz" if kind is Kind.TEMPLATES else ".safetensors", Slot.at(output)
    if output.suffix.lower() != suffix:
        raise UsageError(f"{output}: the output's name must end in {suffix}")
    if any(same_file(output, path) for path in inputs):
        raise UsageError(f"{output}: an input is never replaced")
    if output.exists() and not given.get("overwrite"):
        raise OutputError(f"{output}: exists already; --overwrite replaces it")
    slot.check(kind)
    check_writable(output.parent)
    if warning := among_exports(output, inputs):
        warn(warning)
    return slot


def export_templates(
    inputs: Sequence[Path],
    output: Path,
    given: Given,
    *,
    pfrnet: str,
    include: Collection[str],
    track: Track[Path],
    warn: Warn,
) -> Exported:
    """Of the largest face in each photo, or of those in one file of plain templates."""
    if unknown := sorted(set(include) - set(EXTRAS)):
        raise UsageError(f"--include: unknown '{unknown[0]}'; choose from {', '.join(EXTRAS)}")
    slot = _admit(output, Kind.TEMPLATES, [*inputs, suppressor_path(pfrnet)], given, warn)
    failures: list[InputError] = []
    if any(path.suffix.lower() == ".npz" for path in inputs):
        if len(inputs) > 1:
            raise UsageError("a .npz file of templates must be the only input")
        plain, suppressor = read_plain(inputs[0]), Suppressor(pfrnet, given["device"])
        suppressor.check(plain.recogniser)
        templates, names, passed = plain.templates, plain.names, list[PassedOver]()
    else:
        matcher, suppressor = load_pair(pfrnet, models := models_of(given), given["matcher"])
        photos, videos, passed = photos_and_videos(inputs)
        paths = [each.path for each in photos] + [each.path for each in videos if each.path in inputs]
        passed += [PassedOver(each.path, "a video") for each in videos if each.path not in inputs]
        if not paths:
            raise InputError(f"{inputs[0]}: no photos in this folder")
        results = dict(zip(map(str, paths), extract(track(paths), matcher, models.detector), strict=True))
        failures = [each for each in results.values() if isinstance(each, InputError)]
        names = [name for name, each in results.items() if not isinstance(each, InputError)]
        templates = np.array([results[name] for name in names])
    if names:
        with staged(slot) as part:
            write_archive(part, templates, names, suppressor, sorted(include))
    return Exported(len(names), suppressor, failures, passed)


def fit_pfrnet(
    labels: Path,
    output: Path,
    given: Given,
    *,
    stored: Path | None,
    variant: str,
    steps: int | None,
    seed: int,
    track: Track[Path],
    warn: Warn,
) -> tuple[str, dict[str, Any]]:
    """To the table's photos, or to the templates `stored` in a file. Gives their recogniser's id, and what
    was measured."""
    slot = _admit(output, Kind.MODEL, [*filter(None, (labels, stored))], given, warn)
    from guise.core.gpu.runner import move_to_cpu_in_words
    from guise.training import own_templates, pfrnet_fit
    from guise.training.pfrnet_package import package

    device, rows = choose_device(given["device"]), own_templates.read_labels(labels, with_files=not stored)
    if stored:
        plain = read_plain(stored)
        rows = own_templates.rows_for(labels, rows, plain)
        templates, recogniser = plain.templates, plain.recogniser
    else:
        models = models_of(given)
        matcher, kept = models.matcher, []
        photos = track([file_of(labels, row) for row in rows])
        for result, row in zip(extract(photos, matcher, models.detector), rows, strict=True):
            if isinstance(result, NoFace):
                warn(f"{result}; left out")
            elif isinstance(result, InputError):
                raise InputError(f"{labels}, line {row.line}: {result}")
            else:
                kept.append((row, result))
        rows = [row for row, _ in kept]
        templates, recogniser = np.array([each for _, each in kept]), matcher.id
    splits = own_templates.split_by_person(labels, rows, templates, warn)
    settings = pfrnet_fit.VARIANTS[variant]
    settings = replace(settings, seed=seed, steps=steps or settings.steps)
    try:
        fitted = pfrnet_fit.fit(splits.train, splits.validation, settings, device)
    except RuntimeError as error:
        if device == "cpu":
            raise
        give_notice(move_to_cpu_in_words(error))
        fitted = pfrnet_fit.fit(splits.train, splits.validation, settings)
    with staged(slot) as part:
        return recogniser, package(fitted, splits, variant, recogniser, part)


def fit_face_model(
    table: Path, output: Path, given: Given, *, track: Track[Any], warn: Warn
) -> tuple[FaceModel, int]:
    """Gives the model, and the number of faces that it was fitted to."""
    slot = _admit(output, Kind.FACE_MODEL, [table], given, warn)
    from guise.training.own_faces import fit_own, read_labels

    model, count = fit_own(table, track(read_labels(table)), warn)
    with staged(slot) as part:
        save_model(model, part, private=True)
    return model, count
