"""What happens to each face of a frame, and the pixels that come of it: for files and cameras alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from guise.core.domain.arrays import Pixels
from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.outcome import Outcome
from guise.core.domain.recipe import Recipe
from guise.core.domain.region import Region
from guise.core.media.video.frame import Frame
from guise.core.protect.pipeline import Analysis, render
from guise.core.render.label import draw_label
from guise.core.tracking.track import LOST
from guise.core.video.in_front import uncover
from guise.core.video.panorama import Seam
from guise.core.video.strict import blur_all_but


@dataclass(frozen=True, eq=False)
class FrameFace:
    """One face in one frame. `checked` is set where the result was matched against the original,
    and `in_front` where no other face can be before it."""

    track: int
    person: int | None
    analysis: Analysis
    recipe: Recipe
    attempt: Attempt = FIRST
    checked: Outcome | None = None
    dismissed: bool = False
    maybe_spared: bool = False
    in_front: bool = False

    @property
    def outcome(self) -> Outcome:
        if self.dismissed:
            return Outcome.dismissed(self.analysis.face)
        outcome = self.checked or self.analysis.outcome(self.recipe, self.attempt)
        return replace(outcome, maybe_spared=True) if self.maybe_spared else outcome

    @property
    def action(self) -> str:
        return self.outcome.action

    def spared(self) -> "FrameFace":
        return replace(self, recipe=replace(self.recipe, action="spare"), checked=None)


@dataclass(frozen=True, eq=False)
class Shown:
    """A `frame` as it may be seen, plain grey after a `failure`. The `faces` lie `margin` pixels to the right
    of their places in it, as `Seam` unrolls it."""

    frame: Frame
    original: Frame | None = field(repr=False)
    faces: Sequence[FrameFace] = ()
    margin: int = 0
    failure: str | None = None

    def outcome_of(self, face: FrameFace) -> Outcome:
        """With its box in this frame."""
        x, y, width, height = (outcome := face.outcome).box
        return replace(outcome, box=(x - self.margin, y, width, height))


def _rendered(pixels: Pixels, faces: Sequence[FrameFace]) -> Pixels:
    return render(
        pixels,
        [face.analysis for face in faces],
        [face.recipe for face in faces],
        [face.attempt for face in faces],
    )


def paint(
    frame: Frame,
    faces: Sequence[FrameFace],
    seam: Seam,
    *,
    strict: bool,
    regions: Sequence[Region] = (),
    label: str = "",
) -> Shown:
    """The frame's own pixels are left as they are."""
    wide, kept = seam.unroll(frame).pixels, [face for face in faces if not face.dismissed]
    covered = [face for face in kept if face.action == "covered"]
    # A covered face is named here too, since no neighbour's warp may move it out from under its cover.
    # The empty place of someone spared is not: whoever hides them would get their old hair and skin back.
    there = (face for face in kept if face.action != "spared" or face.analysis.face.problem != LOST)
    bare = _rendered(wide, [face.spared() if face.action == "covered" else face for face in there])
    painted = _rendered(bare, covered) if covered else bare
    for face in kept if len(kept) > 1 else ():
        if face.in_front and face.action != "covered" and (mesh := face.analysis.face.landmarks) is not None:
            uncover(painted, wide if face.action == "spared" else bare, mesh)
    if strict:
        meshes = [face.analysis.face.landmarks for face in kept if face.action != "covered"]
        painted = blur_all_but(painted, [mesh for mesh in meshes if mesh is not None])
    painted = seam.roll_up(wide, painted, [face.analysis.face.box for face in kept])
    render(painted, [], [], regions=regions, out=painted)
    draw_label(painted, label)
    return Shown(replace(frame, pixels=painted), frame, faces, seam.margin)
