"""Which saved face, or drawn box, stands for which of the faces that are found now."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from guise.core.domain.face import Box, Face, share_inside
from guise.core.domain.recipe import Recipe
from guise.core.export.project import SavedFace

_SAME_FACE = 0.6  # overlap over union; two faces cheek to cheek stay well below it


def overlap(first: Box, second: Box) -> float:
    """Intersection over union."""
    shared = share_inside(first, second) * first[2] * first[3]
    return shared / (first[2] * first[3] + second[2] * second[3] - shared)


def pair_faces(saved: Sequence[SavedFace], found: Sequence[Face]) -> list[Face | None]:
    """For each saved face, the one found at its place, or None. No face is given twice."""
    overlaps = [
        (overlap(old.box, new.box), i, j) for i, old in enumerate(saved) for j, new in enumerate(found)
    ]
    paired: list[Face | None] = [None] * len(saved)
    for value, i, j in sorted(overlaps, reverse=True):
        if value >= _SAME_FACE and not saved[i].drawn and paired[i] is None and found[j] not in paired:
            paired[i] = found[j]
    return paired


def find_again(
    saved: Sequence[SavedFace], found: Sequence[Face], face_in: Callable[[Box], Face]
) -> list[tuple[Face, SavedFace | None]]:
    """The saved faces and then the others that were `found`: none is lost, and none is skipped."""

    def unseen(old: SavedFace) -> Face:
        face = face_in(old.box)
        return replace(face, doubtful=True) if old.dismissed else face

    paired = pair_faces(saved, found)
    again = [(face or unseen(old), old) for old, face in zip(saved, paired, strict=True)]
    return [*again, *((face, None) for face in found if face not in paired)]


def boxed(faces: Sequence[tuple[Face, Recipe, bool, bool]]) -> set[Face]:
    """Of faces, each with its recipe and whether it is drawn and dismissed, those that a drawn box deals
    with. A box does so for as long as it is neither dismissed nor spared."""
    return {
        face
        for place, (box, asked, is_box, dismissed) in enumerate(faces)
        if is_box and not (dismissed or asked.action == "spare" or asked.changes_nothing)
        for number, (face, recipe, drawn, _) in enumerate(faces)
        if (number < place or not drawn) and box.takes_in(face)
        if recipe.action != "cover" or box.problem
    }
