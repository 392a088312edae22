"""Rebuilds models/shading.safetensors: `python -m training.shading`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from guise.core.analysis.sample import log_colour, take_sample
from guise.core.analysis.traits import Shares, shares_in
from guise.core.detection.attributes import is_child
from guise.core.domain.arrays import Array
from guise.core.geometry.alignment import Alignment
from guise.core.geometry.reference import CELL
from guise.core.geometry.zones import on_canvas, shrink
from guise.core.model_set import Models
from guise.core.render.design import sharpened
from guise.core.render.shading import SHADING_FILE, Shading, light_of, terms_of
from guise.training.face_sets import data_parser, load_face_set
from guise.training.fairface import load_portraits
from guise.training.sources import Source, is_bare, load_sources, one_of_each

_LIGHTS = 2  # ways; the next ones are partly the old face's relief, and a recogniser reads them
_OUTLIER = 0.9  # log units from the typical face
_RIDGE = 30.0  # faces


@dataclass(frozen=True, eq=False)
class Seen:
    """A photo's `texture` less the typical one, on a canvas of half the size, and what may explain it."""

    texture: Array
    light: Array
    yaw: float
    tone: Array
    expression: Array
    classes: Shares

    @property
    def mirrored(self) -> "Seen":
        return replace(self, texture=self.texture[:, ::-1], light=self.light[:, ::-1], yaw=-self.yaw)


def _seen(sources: Iterable[Source], models: Models) -> Iterator[Seen]:
    """The bare, adult faces."""
    basis = models.face_model.basis
    for source in sources:
        pixels, alignment = source.pixels, Alignment.of(basis.reference, source.landmarks)
        sample = take_sample(pixels, alignment, models.parser.parse(pixels, source.landmarks), basis)
        if is_bare(sample) and not is_child((reading := models.reader.read(pixels, source.landmarks)).child):
            texture = (log_colour(sample.pixels) - on_canvas(sample.light) - basis.typical).clip(
                -_OUTLIER, _OUTLIER
            )
            texture = shrink(texture * sample.masks.hole(basis.zones)[..., None], 2).astype("f2")
            classes = {name: sharpened(shares) for name, shares in shares_in(reading).items()}
            yield Seen(texture, light_of(sample), sample.pose.yaw, sample.tone, sample.expression, classes)


def fit_shading(faces: Sequence[Seen], inside: Array) -> Shading:
    """Ridge regression, on each face and its mirror image. `inside` is the mask of the light that counts."""
    faces = [*faces, *(face.mirrored for face in faces)]
    fields = np.array([face.light * inside for face in faces]).reshape(len(faces), -1)
    variances, ways = (
        part[..., : -_LIGHTS - 1 : -1] for part in np.linalg.eigh(fields.T @ fields / len(faces))
    )
    lights = ways / np.sqrt(variances)
    terms = np.array(
        [
            terms_of(light, face.yaw, face.tone, face.classes)
            for face, light in zip(faces, fields @ lights, strict=True)
        ]
    )
    # The face model draws age and expression. They are fitted too, or a class would learn its habits.
    known = np.hstack([terms, [[*face.classes["age"], *face.expression] for face in faces]])
    solver = np.linalg.solve(known.T @ known + _RIDGE * np.eye(known.shape[1]), known.T)[: terms.shape[1]]
    patterns = np.tensordot(solver.astype("f"), np.array([face.texture for face in faces], "f"), 1)
    return Shading(lights.T.reshape(-1, *inside.shape), patterns)


def real_photos(data: Path, cache: Path) -> list[Source]:
    """One of each person: press, everyday and sharp photos."""
    everyday = [Source(each.path, each.landmarks) for each in load_portraits(data, "model", cache)]
    press = one_of_each(load_face_set(data, "lfw", cache).split("train"))
    return press + everyday + load_sources(data / "parsing", cache)


def main() -> None:
    args, models = data_parser(__doc__).parse_args(), Models()
    faces = list(_seen(real_photos(args.data, args.cache), models))
    print(len(faces), "faces")
    inside = shrink(models.face_model.basis.reference.inside, 2 * CELL) > 0
    fit_shading(faces, inside).save(Path("models") / SHADING_FILE)


if __name__ == "__main__":
    main()
