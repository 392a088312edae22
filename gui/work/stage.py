"""A decoded picture, and the core's work on it. Only the few pictures near the one shown have a stage.

This runs on worker threads, which are also the first to import it: it brings in OpenCV and mediapipe.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2

from guise.core.detection.detect import face_in_box, find_faces
from guise.core.detection.views import faces_in
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import Cancelled
from guise.core.domain.face import Box, Face
from guise.core.domain.recipe import Recipe
from guise.core.domain.verdicts import Verdict
from guise.core.export.project import SavedPicture, digest_of, pair_faces
from guise.core.media.formats import FORMATS
from guise.core.media.photo import Photo, as_saved, encode_photo, read_photo
from guise.core.mmda.model import FaceModel
from guise.core.protect.check import verify
from guise.core.protect.pipeline import Analysis, analyse, render
from guise.core.recognition.comparison import closest, realigned
from guise.core.recognition.matcher import Matcher
from guise.gui.state.picture import THUMBNAIL_SIDE, Check, Facts, Found, Picture

Plan = tuple[tuple[Face, Recipe], ...]
"""Each face that is not dismissed, with its recipe."""

_PORTRAIT = 160  # pixels; enough to confirm who someone is
_PORTRAIT_CONTEXT = 1.5  # its side over the face's
_LEFT_ALONE = Recipe(action="spare")


def _resized(pixels: Pixels, scale: float) -> Pixels:
    height, width = pixels.shape[:2]
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return pixels if scale == 1 else cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _small_jpeg(pixels: Pixels, side: int) -> bytes:
    step = max(1, max(pixels.shape) // (4 * side))  # skipping rows first is far quicker on a large photo
    pixels = pixels[::step, ::step]
    return encode_photo(
        Photo(_resized(pixels, min(1, side / max(pixels.shape)))), FORMATS["JPEG"], quality=85
    )


def portrait_of(pixels: Pixels, box: Box) -> bytes:
    """A face and a little around it, as a small JPEG."""
    x, y, width, height = box
    side = round(min(max(width, height) * _PORTRAIT_CONTEXT + 1, *pixels.shape[:2]))
    left = round(min(max(x + (width - side) / 2, 0), pixels.shape[1] - side))
    top = round(min(max(y + (height - side) / 2, 0), pixels.shape[0] - side))
    return _small_jpeg(pixels[top : top + side, left : left + side], _PORTRAIT)


class Stage:
    def __init__(self, picture: Picture, model: FaceModel) -> None:
        self.photo = read_photo(picture.path) if picture.pasted is None else Photo(picture.pasted)
        self.digest = digest_of(picture.path) if picture.pasted is None else None
        self.pixels = self.photo.pixels
        self.size = self.pixels.shape[1], self.pixels.shape[0]
        self.thumbnail = _small_jpeg(self.pixels, THUMBNAIL_SIDE)
        self._model = model
        self._analyses: dict[Face, Analysis] = {}
        self._scaled: dict[float, Pixels] = {}
        self._last: dict[Face, Recipe] = {}
        self._backdrop: tuple[object, Pixels] | None = None

    def find(self, saved: SavedPicture | None) -> tuple[Found, ...]:
        """Every face. One that a project knew is never lost, and a new one is never skipped."""
        faces = faces_in(self.photo, find_faces)
        known = saved.faces if saved and saved.digest == self.digest else ()
        paired = pair_faces(known, faces)
        again = [Found(face or self.face_in(old.box), old) for old, face in zip(known, paired, strict=True)]
        return (*again, *(Found(face) for face in faces if face not in paired))

    def face_in(self, box: Box) -> Face:
        return face_in_box(self.pixels, box)

    def analyses(self, faces: Sequence[Face]) -> list[Analysis]:
        for face in faces:
            if face not in self._analyses:
                self._analyses[face] = analyse(self.pixels, face, self._model)
        return [self._analyses[face] for face in faces]

    def facts(self, faces: Sequence[Face]) -> dict[Face, Facts]:
        return {
            each.face: Facts(
                each.problem, portrait_of(self.pixels, each.face.box), each.reading, each.residual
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
        analyses, pixels = self.analyses([face for face, _ in plan]), self.scaled(scale)
        still = {face: recipe for face, recipe in plan if draft and self._last.get(face) == recipe}
        self._last = dict(plan)
        if not still:
            self._backdrop = None
        elif self._backdrop is None or self._backdrop[0] != (scale, still):
            recipes = [still.get(face, _LEFT_ALONE) for face, _ in plan]
            self._backdrop = (scale, still), render(pixels, analyses, recipes, scale=scale)
        recipes = [_LEFT_ALONE if face in still else recipe for face, recipe in plan]
        return render(self._backdrop[1] if self._backdrop else pixels, analyses, recipes, scale=scale)

    def rehearse(self, plan: Plan, face: Face, scale: float) -> None:
        """Do now what the first draft of a face at `scale` would otherwise wait for."""
        self._alone(plan, face, self.scaled(scale), scale)

    def check(
        self, plan: Plan, due: Sequence[Face], matcher: Matcher, wanted: Callable[[], bool]
    ) -> tuple[dict[Face, Check], Pixels]:
        """Check the faces that are `due` as an export in the picture's own format would, and give the picture
        with those edited. Raises Cancelled between two tries once it is no longer `wanted`."""

        def saved(pixels: Pixels) -> Pixels:
            if not wanted():
                raise Cancelled
            return as_saved(pixels, self.photo.format, like=self.photo)

        analyses = self.analyses([face for face, _ in plan])
        recipes = [recipe if face in due else _LEFT_ALONE for face, recipe in plan]
        checked = verify(self.pixels, analyses, recipes, matcher, as_saved=saved)
        outcomes = zip(plan, checked.recipes, checked.verdicts, strict=True)
        checks = {
            face: Check(asked, final, self._at_worst(verdict, face, checked.pixels, matcher))
            for (face, asked), final, verdict in outcomes
            if face in due
        }
        return checks, checked.pixels

    def _at_worst(self, verdict: Verdict, face: Face, result: Pixels, matcher: Matcher) -> Verdict:
        """The panel fits a fresh mesh to the result, and the check's verdict must not look the better."""
        if verdict.similarity is None or face.keypoints is None:
            return verdict
        likeness, _ = closest(matcher, (self.pixels, face.keypoints), [realigned(result, face.keypoints)])
        if likeness.similarity <= verdict.similarity:
            return verdict
        matched = verdict.matched or likeness.verdict == "match"
        close = not matched and (verdict.close or likeness.verdict == "close")
        return replace(verdict, similarity=likeness.similarity, matched=matched, close=close)

    def result_for(self, plan: Plan, wanted: Face) -> Pixels:
        """The picture at full size with one face edited."""
        return self._alone(plan, wanted, self.pixels, 1.0)

    def _alone(self, plan: Plan, wanted: Face, pixels: Pixels, scale: float) -> Pixels:
        recipes = [recipe if face is wanted else _LEFT_ALONE for face, recipe in plan]
        return render(pixels, self.analyses([face for face, _ in plan]), recipes, scale=scale)
