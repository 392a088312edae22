"""A decoded photo that is being edited: finding its faces, previews at any size, checks and portraits.

Importing this brings in OpenCV and mediapipe, so the window does so on a worker's thread.
"""

from collections.abc import Callable, Container, Sequence
from pathlib import Path

import cv2
import numpy as np

from guise.core.detection.detect import face_in_box
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.attempt import Attempt
from guise.core.domain.errors import Cancelled
from guise.core.domain.face import Box, Face
from guise.core.domain.recipe import Recipe
from guise.core.export.digest import Digest
from guise.core.export.pairing import find_again
from guise.core.export.project import SavedPicture
from guise.core.export.review import cut_around, small_jpeg
from guise.core.export.single import faces_of
from guise.core.media.photo.photo import Photo, as_saved, read_photo
from guise.core.model_set import Models
from guise.core.protect.check import protect
from guise.core.protect.pipeline import Analysis, analyse, render
from guise.core.recognition.matcher import Matcher
from guise.core.schemes.appearance import describe
from guise.plans import THUMBNAIL_SIDE, Check, Facts, Found, Plan, Result

_PORTRAIT = 160  # pixels; enough to confirm who someone is, and to see a flaw
_PORTRAIT_CONTEXT = 1.5  # its side over the face's
_LEFT_ALONE = Recipe(action="spare")


def _resized(pixels: Pixels, scale: float) -> Pixels:
    height, width = pixels.shape[:2]
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return pixels if scale == 1 else cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def portrait_of(pixels: Pixels, box: Box, context: float = _PORTRAIT_CONTEXT) -> bytes:
    """A face and a little around it, as a small JPEG."""
    return small_jpeg(cut_around(pixels, box, context), _PORTRAIT)


def warm_up() -> None:
    """Start mediapipe before it is waited for."""
    face_in_box(np.zeros((64, 64, 3), np.uint8), (0, 0, 64, 64))


class Stage:
    def __init__(self, source: Path | Pixels, models: Models) -> None:
        self.photo = read_photo(source) if isinstance(source, Path) else Photo(source)
        self.digest = Digest.of(self.photo, source if isinstance(source, Path) else None)
        self.pixels = self.photo.pixels
        self.size = self.pixels.shape[1], self.pixels.shape[0]
        self.thumbnail = small_jpeg(self.pixels, THUMBNAIL_SIDE)
        self._models = models
        self._analyses: dict[Face, Analysis] = {}
        self._scaled: dict[float, Pixels] = {}
        self._last: dict[Face, tuple[Recipe, Attempt]] = {}
        self._backdrop: tuple[object, Pixels] | None = None

    def find(self, saved: SavedPicture | None) -> tuple[Found, ...]:
        """Every face. One that a project knew is never lost, and a new one is never skipped."""
        faces = faces_of(self.photo, self._models)
        known = saved.on(self.digest, self.size).faces if saved else ()
        return tuple(Found(*each) for each in find_again(known, faces, self.face_in))

    def face_in(self, box: Box) -> Face:
        return face_in_box(self.pixels, box)

    def analyses(self, faces: Sequence[Face]) -> list[Analysis]:
        for face in faces:
            if face not in self._analyses:
                self._analyses[face] = analyse(self.pixels, face, self._models)
        return [self._analyses[face] for face in faces]

    def facts(self, faces: Sequence[Face]) -> dict[Face, Facts]:
        return {
            each.face: Facts(
                each.problem,
                portrait_of(self.pixels, each.face.box),
                each.reading,
                each.residual,
                each.child,
                describe(self.pixels, each.face),
            )
            for each in self.analyses(faces)
        }

    def templates(self, faces: Sequence[Face], matcher: Matcher) -> dict[Face, Array | None]:
        aligned = {face: (self.pixels, face.keypoints) for face in faces if face.keypoints is not None}
        rows = matcher.embed(list(aligned.values())) if aligned else ()
        return dict.fromkeys(faces) | dict(zip(aligned, rows, strict=True))

    def scaled(self, scale: float) -> Pixels:
        """The last two sizes are kept: the screen's and a draft's."""
        pixels = self._scaled.pop(scale) if scale in self._scaled else _resized(self.pixels, scale)
        self._scaled = dict(list(self._scaled.items())[-1:]) | {scale: pixels}
        return pixels

    def preview(self, plan: Plan, scale: float, *, draft: bool) -> Pixels:
        """The result at `scale`. A draft paints the faces being edited over a kept render of the rest."""
        pixels, now = self.scaled(scale), {face: (recipe, attempt) for face, recipe, attempt in plan.faces}
        still = {face: asked for face, asked in now.items() if draft and self._last.get(face) == asked}
        self._last = now
        if not still:
            self._backdrop = None
        elif self._backdrop is None or self._backdrop[0] != (scale, still):
            self._backdrop = (scale, still), render(pixels, *self._asked(plan, still), scale=scale)
        return self._only(plan, now.keys() - still, self._backdrop[1] if self._backdrop else pixels, scale)

    def rehearse(self, plan: Plan, face: Face, scale: float) -> None:
        """Do now what the first draft of a face at `scale` would otherwise wait for."""
        self._only(plan, [face], self.scaled(scale), scale)

    def check(
        self, plan: Plan, due: Container[Face], matcher: Matcher, wanted: Callable[[], bool]
    ) -> tuple[dict[Face, Check], Pixels]:
        """Check the faces that are `due` as an export in the picture's own format would, and give the picture
        with those edited. Raises Cancelled between two tries once it is no longer `wanted`.

        The regions are left out, so that no verdict rests on one that may be moved.
        """

        def saved(pixels: Pixels) -> Pixels:
            if not wanted():
                raise Cancelled
            return as_saved(pixels, self.photo.format, like=self.photo)

        analyses, recipes, attempts = self._asked(plan, due)
        result = protect(self.pixels, analyses, recipes, matcher, attempts=attempts, as_saved=saved)
        checks = zip(plan.faces, map(Check, recipes, result.attempts, result.outcomes), strict=True)
        return {face: check for (face, _, _), check in checks if face in due}, result.pixels

    def result(self, plan: Plan, faces: Sequence[Face], pixels: Pixels | None = None) -> Result:
        """A plan's thumbnail, and the portraits of `faces`. `pixels` are its picture, if that is at hand."""
        if pixels is None:
            pixels = self._only(plan, {face for face, _, _ in plan.faces}, self.pixels, 1.0)
        portraits = {face: portrait_of(pixels, face.box) for face in faces}
        return Result(plan, small_jpeg(pixels, THUMBNAIL_SIDE), portraits)

    def result_for(self, plan: Plan, wanted: Face) -> Pixels:
        """The picture at full size with one face edited, and no region."""
        return render(self.pixels, *self._asked(plan, [wanted]))

    def _asked(
        self, plan: Plan, faces: Container[Face]
    ) -> tuple[list[Analysis], list[Recipe], list[Attempt]]:
        """The plan as the core takes it, with all but `faces` left alone."""
        recipes = [recipe if face in faces else _LEFT_ALONE for face, recipe, _ in plan.faces]
        attempts = [attempt for _, _, attempt in plan.faces]
        return self.analyses([face for face, _, _ in plan.faces]), recipes, attempts

    def _only(self, plan: Plan, faces: Container[Face], pixels: Pixels, scale: float) -> Pixels:
        return render(pixels, *self._asked(plan, faces), regions=plan.regions, scale=scale)
