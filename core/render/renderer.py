"""The renderer: all that the rest of Guise knows of how a new face gets into a picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from guise.core.analysis.analysis import Fit, Key
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.attempt import Attempt
from guise.core.domain.recipe import Recipe
from guise.core.media.photo.samples import differing
from guise.core.mmda.model import FaceModel
from guise.core.render import irises, recolour
from guise.core.render.design import Design, design_of
from guise.core.render.laying import interpolation_for, lay
from guise.core.render.painting import painting_of
from guise.core.render.warp import Field, field_of, placed, warp
from guise.core.render.window import Window

_GREYEST = 0.7  # of the hair's colour goes when a young face is made old
_GREYING = 0.35  # of that, for middle age
_DARKEST = 0.92  # of the way to dark brown that hair goes, for youth or a dark-haired race
_FAIREST = 0.5  # of the way to grey-blue that dark eyes go; not every fair face has fair eyes
_HEAD = np.array([[-80, -60], [272, -60], [-80, 330], [272, 330]])  # all that can change, in the head's frame


@dataclass(frozen=True, eq=False)
class NewFace:
    """One face to alter. `others` (n, 4) are the boxes of the picture's other faces, which must not move."""

    fit: Fit
    model: FaceModel
    recipe: Recipe
    attempt: Attempt
    others: Array

    def design_for(self, key: Key) -> Design:
        return design_of(key.person or key.traits, self.model, self.recipe, self.attempt)

    @property
    def design(self) -> Design:
        return self.design_for(self.fit.key)

    def field(self, scale: float) -> Field:
        field = field_of(self.fit.sample, self.design)
        return field.clear_of(self.others, self.fit.alignment.to_picture(scale))

    def landmarks(self) -> Array:
        """Where the mesh (478, 2) lies once the face is rendered."""
        head = self.fit.alignment.head
        return placed(self.field(1).moved(head.remove(self.fit.landmarks[:, :2])), head.matrix)


def _recolour(picture: Pixels, face: NewFace, scale: float) -> None:
    fit, design = face.fit, face.design
    if (tone := painting_of(fit.key, design, face.model.basis).tone).any():
        recolour.tint_skin(picture, fit, tone, scale, face.others)
    older = design.gain("age", "old") + _GREYING * design.gain("age", "middle")
    other = sum(max(design.gain("race", name), 0) for name in design.was["race"] if name != "white")
    if (darker := max(other * (1 - design.new.classes["age"]["old"]), -older)) > 0:
        recolour.darken_hair(picture, fit, _DARKEST * darker, scale, face.others)
    if older > 0:
        recolour.grey_hair(picture, fit, _GREYEST * older, scale, face.others)
    if fairer := design.gain("race", "white"):
        irises.tint_irises(picture, fit, min(fairer, _FAIREST * fairer), scale)
    if design.detail < 1:
        irises.redraw_irises(picture, fit, design.seed, 1 - design.detail, scale)


def render_faces(
    picture: Pixels, faces: Sequence[NewFace], scale: float = 1.0, changed: Array | None = None
) -> None:
    """Alter `faces` in place, in the analysed `picture` resized by `scale`.

    Each pixel that this changes is set in `changed`, a boolean mask of the picture's size.
    """
    heads = [face.fit.alignment.to_picture(scale) for face in faces]
    watched = []
    for face, to_picture in zip(faces, heads, strict=True):
        if changed is not None or face.fit.traits.look.colour < 1:
            window = Window.around(placed(_HEAD, to_picture), picture.shape)
            watched.append((face.fit.traits.look, window, window.of(picture).copy()))
    for face in faces:
        _recolour(picture, face, scale)
    # Every face is moved before any is painted, or a neighbour's warp would soften the paint.
    fields = [face.field(scale) for face in faces]
    for face, field, to_picture in zip(faces, fields, heads, strict=True):
        warp(picture, field, to_picture, interpolation_for(face.fit, scale))
    for face, field in zip(faces, fields, strict=True):
        lay(picture, face.fit, face.design_for, field, face.model.basis, scale)
    for look, window, before in watched:
        differs = differing(window.of(picture), before)
        if look.colour < 1:
            recolour.hold_to_tones(window.of(picture), differs, look)
        if changed is not None:
            window.of(changed)[:] |= differs
