"""Digests that tie an export's bytes to its input and to all that was asked for it."""

import dataclasses
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from guise.core.domain.recipe import Recipe
from guise.core.export.job import Job, Settings
from guise.core.media.files.paths import file_digest
from guise.core.media.video.export import VideoExport
from guise.core.model_set import Models
from guise.core.version import VERSION

# Every other field counts, so that one which is added later cannot be forgotten here.
# A voice is a new secret in each run, and a matte counts as part of the output.
_HOW_NOT_WHAT = ("overwrite", "resume", "workers", "copy_faceless", "voice", "matte")
_DECIMALS = 3  # of boxes, templates and identity vectors, whose last digits depend on the number of threads
_LENGTH = 32  # hexadecimal digits


def source_digest(job: Job) -> bytes:
    """The SHA-256 of a job's input."""
    if job.pixels is None:
        return file_digest(job.source)
    return job.digest or hashlib.sha256(np.ascontiguousarray(job.read().pixels).data).digest()


def _plain(value: object, seeds: bool) -> object:
    """A value whose `repr` is the same in every run. A file counts by its content."""
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, Settings | VideoExport):
            fields = {name: each for name, each in fields.items() if name not in _HOW_NOT_WHAT}
        elif isinstance(value, Recipe) and not seeds:
            del fields["seed"]
        value = fields
    if isinstance(value, Models):
        value = value.choice._replace(device="", detector="yunet" if value.with_yunet else "auto")
    if isinstance(value, Path):
        return file_digest(value)
    if isinstance(value, Mapping):
        return sorted((str(name), _plain(each, seeds)) for name, each in value.items())
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(each, seeds) for each in value]
    if isinstance(value, float | np.floating):
        return round(float(value), _DECIMALS) + 0.0
    return float(value) if isinstance(value, int) and abs(value) < 2**53 else value


def receipts(job: Job, settings: Settings, source: bytes, output: bytes) -> Sequence[str]:
    """Two: one for these settings with any seed, and one for these very seeds."""
    recipes = job.recipes
    # A photo's pseudonyms are in its seeds. A video's follow from the key and its registry.
    pseudonyms: list[object] = [recipe.seed for recipe in recipes or () if recipe.identity == "pseudonym"]
    of_people = (job.recipe, *(job.edit.recipes if job.edit else ()))
    if job.schemes and job.schemes.key_file and any(each.identity == "pseudonym" for each in of_people):
        from guise.core.schemes.registry import registry_of

        pseudonyms.append(registry_of(job.schemes.key_file).revision)
    boxes = None if job.faces is None else [[round(edge) for edge in face.box] for face in job.faces]
    asked = [job.recipe] if job.faces is None and not recipes else recipes or job.recipes_for(job.faces or ())
    request: list[object] = [VERSION, source, output, job.output.suffix.lower(), settings, asked, pseudonyms]
    request += [boxes, job.regions, job.marks, job.schemes, *filter(None, [job.edit])]
    texts = (ascii(_plain(request, seeds)) for seeds in (False, True))
    return [hashlib.sha256(text.encode()).hexdigest()[:_LENGTH] for text in texts]
