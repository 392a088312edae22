"""Rebuilds models/attribute-reader-children.safetensors: `python -m training.reader_children`."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.special import expit

from guise.core.detection.attributes import AGE_BANDS, CHILD_BANDS
from guise.core.detection.childlike import CHILDLIKE_FILE, KIND, proportions_of
from guise.core.detection.fitness import pose_of
from guise.core.detection.mesh import fit_mesh
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import keypoints_of
from guise.core.model_set import Models
from guise.core.model_store import Stored, write_model
from guise.training.face_sets import data_parser
from guise.training.fairface import REGION, Portrait, load_portraits
from guise.training.head_sets import age_bands, load_minors

_ADULTS = {AGE_BANDS[3:5]: 1200, AGE_BANDS[5:]: 500}  # those under 40 are the ones who pass for children
_MOST_YAW = 22  # degrees; only the set's minors turn further, which would teach that turned heads are young
_TEENAGER = 0.5  # of a child's weight, since many look adult
# These three were chosen by five-fold cross-validation, by person.
_MODES, _MODE_SPREAD = 160, 3.0  # of the mesh, and the spread of each beside a template's value
_RIDGE = 150.0
_NEWTON_STEPS = 10
_LEAN = 1.1  # log odds towards a child: then at most 3% of each race's `judge` and `tuning` adults are one


def as_thumbnail(pixels: Pixels) -> Pixels:
    """As it would look after being stored as a JPEG of 48 pixels."""
    file = io.BytesIO()
    Image.fromarray(pixels).resize((48, 48)).save(file, "JPEG", quality=75)
    return np.asarray(Image.open(file).resize((pixels.shape[1], pixels.shape[0])))


def _views(portrait: Portrait) -> Iterator[tuple[Pixels, Array]]:
    yield portrait.pixels, portrait.landmarks
    small = as_thumbnail(portrait.pixels)[:, ::-1].copy()
    if (mesh := fit_mesh(small, REGION, passes=1)) is not None:
        yield small, mesh


def _fit(proportions: Array, templates: Array, child: Array, counts: Array) -> tuple[dict[str, Array], float]:
    """`Childlike`'s arrays and bias, from rows that each count as much as `counts` says."""
    mean, width = proportions.mean(axis=0), templates.shape[1]
    variances, axes = np.linalg.eigh(np.cov(proportions.T))
    modes = (axes[:, -_MODES:] / np.sqrt(variances[-_MODES:])).astype(np.float32)
    inputs = np.column_stack([(proportions - mean) @ modes, templates, np.ones(len(child))])
    ridge = _RIDGE * np.diag(np.repeat([_MODE_SPREAD**-2, 1 / width, 0], [_MODES, width, 1]))
    found = np.zeros(len(ridge))
    for _ in range(_NEWTON_STEPS):
        chances = expit(inputs @ found)
        slope = inputs.T @ (counts * (chances - child)) + ridge @ found
        found -= np.linalg.solve(inputs.T * (counts * chances * (1 - chances)) @ inputs + ridge, slope)
    return {"mean": mean, "modes": modes, "weights": found[:-1]}, float(found[-1])


def main() -> None:
    args, recogniser = data_parser(__doc__).parse_args(), Models().built_in
    bands, adults = age_bands(args.data), load_portraits(args.data, "model", args.cache)
    people = load_minors(args.data, args.cache, test=False)
    for among, count in _ADULTS.items():
        people += [each for each in adults if bands[each.path] in among][:count]
    rows = [
        (proportions_of(mesh), recogniser.embed([(pixels, keypoints_of(mesh))])[0], bands[each.path])
        for each in people
        if abs(pose_of(each.landmarks)[0]) < _MOST_YAW
        for pixels, mesh in _views(each)
    ]
    proportions, templates, ages = map(np.array, zip(*rows, strict=True))
    counts = np.where(ages == CHILD_BANDS[-1], _TEENAGER, 1)
    arrays, bias = _fit(proportions, templates, np.isin(ages, CHILD_BANDS), counts)
    facts = {"bias": bias + _LEAN, "recogniser": recogniser.id}
    write_model(Path("models") / CHILDLIKE_FILE, KIND, Stored(arrays, facts))


if __name__ == "__main__":
    main()
