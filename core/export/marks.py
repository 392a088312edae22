"""What a person has decided about a picture, in a project or a file of boxes, laid on the faces found now."""

import itertools
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from guise.core.domain.attempt import FIRST
from guise.core.domain.errors import InputError
from guise.core.domain.face import Box, Face, lies_outside, share_inside
from guise.core.domain.names import canonical_id
from guise.core.domain.outcome import Outcome
from guise.core.domain.region import Region
from guise.core.export.digest import Digest
from guise.core.export.pairing import boxed, find_again, overlap, pair_faces
from guise.core.export.project import SavedFace
from guise.core.media.photo.photo import read_photo
from guise.core.video.edit_file import SavedEdit, child_in, read_edit

if TYPE_CHECKING:
    from guise.core.export.job import Job

_NEAR = 0.3  # overlap over union; other detectors' boxes of one face reach it, and a neighbour's do not
READ_AS_CHILD = "read_as_child"
"""A field of a video's listed face that keeps the reader's word, since a reviewer may change its `child`."""


@dataclass(frozen=True)
class Marks:
    """`digest` is that of the picture that they were made on, and `people` the names that faces point to.

    `values` is a file of boxes' own entry. Its faces have no seeds yet, and boxes by any detector or hand.
    `children` are the people whom it calls so.
    """

    faces: Sequence[SavedFace] = ()
    regions: Sequence[Region] = ()
    digest: Digest | None = None
    people: Sequence[str] = ()
    values: Mapping[str, Any] | None = field(default=None, repr=False)
    children: Sequence[int] = ()

    @property
    def input(self) -> str:
        """The file that a file of boxes names, if it does."""
        return str((self.values or {}).get("input", ""))

    def at(self, box: Box) -> SavedFace | None:
        """The mark of the face in this box."""
        near = [face for face in self.faces if overlap(face.box, box) >= _NEAR]
        return max(near, key=lambda face: overlap(face.box, box), default=None)

    def name_of(self, face: SavedFace | None) -> str:
        return "" if face is None or face.person is None else self.people[face.person]

    def sparing(self, names: Collection[str]) -> "Marks":
        """With the people spared whose `canonical_id` is among these."""
        faces = [
            replace(face, recipe=replace(face.recipe, action="spare"), confirmed=True)
            if canonical_id(self.name_of(face)) in names
            else face
            for face in self.faces
        ]
        return replace(self, faces=faces)


def _snapped(marks: Sequence[SavedFace], found: Sequence[Face]) -> list[SavedFace]:
    """A loose box that lets a face through must mean one face. Any other is taken as drawn."""
    paired = pair_faces(marks, found)

    def snap(mark: SavedFace) -> SavedFace:
        near = [face for face in found if face not in paired and overlap(face.box, mark.box) >= _NEAR]
        lets_through = mark.dismissed or mark.recipe.action == "spare"
        return (
            replace(mark, box=near[0].box) if lets_through and len(near) == 1 else replace(mark, drawn=True)
        )

    return [mark if face else snap(mark) for mark, face in zip(marks, paired, strict=True)]


def _numbers(kept: Sequence[Face], found: Sequence[Face]) -> list[int]:
    """As `guise detect` counts. A box around a face has that face's number, and added ones come last."""
    free, later = dict(enumerate(found, 1)), itertools.count(len(found) + 1)
    numbers = []
    for face in kept:
        own = (n for n, each in free.items() if each not in kept and face.takes_in(each))
        numbers.append(found.index(face) + 1 if face in found else next(own, 0) or next(later))
        free.pop(numbers[-1], None)
    return numbers


def _is_marked(face: Mapping[str, Any]) -> bool:
    """Whether a video's face says more than `guise detect` did."""
    return bool(face.get("action")) or "time" not in face or (child_in(face) and not face.get(READ_AS_CHILD))


def video_edit(job: "Job") -> SavedEdit | None:
    """A project's, or what a file of boxes says of a video. Faces that are just as listed say nothing."""
    if job.marks is None or job.marks.values is None:
        return job.edit
    _check_picture(job, job.marks)
    values = dict(job.marks.values)
    if any(map(_is_marked, values.get("faces") or ())):
        raise InputError("a video's faces are marked by their tracks, which 'guise detect --tracks' gives")
    return read_edit(
        values | {"regions": [{"cover": job.recipe.cover} | each for each in values.get("regions") or ()]}
    )


def _check_picture(job: "Job", marks: Marks) -> None:
    """A picture that came from memory has no file's digest, so it must show what the reviewed file does."""
    if job.pixels is None or job.digest:
        if marks.digest and job.source.is_file() and not marks.digest.holds_for(job.source):
            raise InputError("it has changed since its faces were reviewed; review it again")
    elif marks.digest or marks.input:
        files = (Path(each) for each in (job.source, marks.input) if os.path.isfile(each))  # noqa: PTH113
        reviewed = (each for each in files if not marks.digest or marks.digest.holds_for(each))
        if not any(np.array_equal(read_photo(each).pixels, job.read().pixels) for each in reviewed):
            raise InputError(
                "these boxes are for a file that does not show this picture, or is gone; "
                "take them from guise.detect(picture)"
            )


def settle(job: "Job", found: Sequence[Face], whole: Box, face_in: Callable[[Box], Face]) -> "Job":
    """The job with its faces, as its marks leave those that were `found` in the `whole` picture."""
    if (marks := job.marks) is None:
        return replace(job, faces=found)
    _check_picture(job, marks)
    boxes = [*(each.box for each in marks.faces), *(each.box for each in marks.regions)]
    if outside := [box for box in boxes if not share_inside(box, whole)]:
        raise lies_outside(outside[0], *whole[2:])
    seedless = marks.values is not None
    pairs = find_again(_snapped(marks.faces, found) if seedless else marks.faces, found, face_in)
    rows = []
    for number, (face, mark) in enumerate(sorted(pairs, key=lambda pair: pair[0].box) if seedless else pairs):
        mark, fresh = mark or SavedFace(face.box, job.recipe), seedless or mark is None
        rows.append(
            (face, replace(mark, recipe=mark.recipe.reseeded(number), attempt=FIRST) if fresh else mark)
        )
    within = boxed([(face, mark.recipe, mark.drawn, mark.dismissed) for face, mark in rows])
    kept = [(face, mark) for face, mark in rows if not (mark.dismissed or face in within)]
    return replace(
        job,
        faces=[
            replace(face, doubtful=face.doubtful and not mark.confirmed, child=mark.person in marks.children)
            for face, mark in kept
        ],
        numbers=_numbers([face for face, _ in kept], found),
        recipes=[mark.recipe for _, mark in kept],
        attempts=[mark.attempt for _, mark in kept],
        regions=marks.regions,
        dismissed=[Outcome.dismissed(face) for face, mark in rows if mark.dismissed and not mark.drawn],
    )
