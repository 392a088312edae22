"""Drawing, moving and deleting regions. Each is one step in the session's history."""

from collections.abc import Hashable
from dataclasses import replace

from guise import Box, Region
from guise.core.domain.face import share_inside
from guise.gui.state.session import Session
from guise.gui.state.viewport import Point

Grip = tuple[int, int]
"""The edges that a drag moves, across and down: -1 the first, 1 the second, 0 neither."""

WHOLE: Grip = (0, 0)
GRIPS: list[Grip] = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
LEAST_SIDE = 6  # pixels of the picture


def dragged(box: Box, grip: Grip, by: Point, size: Point) -> Box:
    """A box after a drag of one of its `GRIPS`, or of the `WHOLE`. Some of it stays in the picture."""

    def along(axis: int) -> Point:
        start, length, move = box[axis], box[axis + 2], by[axis]
        if grip == WHOLE:
            return min(max(start + move, -length / 2), size[axis] - length / 2), length
        end = start + length
        if grip[axis] < 0:
            start = min(max(start + move, min(start, 0)), min(end, size[axis]) - LEAST_SIDE)
        elif grip[axis] > 0:
            end = max(min(end + move, max(end, size[axis])), max(start, 0) + LEAST_SIDE)
        return start, end - start

    (x, width), (y, height) = along(0), along(1)
    return x, y, width, height


def selected(session: Session) -> Region | None:
    return session.current.regions[session.region] if session.current and session.region is not None else None


def _commit(session: Session, label: str, regions: tuple[Region, ...], gesture: Hashable = None) -> None:
    """A face that a region comes onto or leaves no longer looks as it did when it was reviewed."""
    if picture := session.current:
        moved = set(regions) ^ set(picture.regions)
        touched = [e for e in picture.edits if any(share_inside(e.face.box, each.box) for each in moved)]
        edits = [(picture, replace(edit, reviewed=False)) for edit in touched]
        session.commit(label, edits, regions={picture: regions}, gesture=gesture)


def add(session: Session, region: Region) -> None:
    """It is covered in the style of the picture's last one, or else in that for new faces."""
    if (picture := session.current) and picture.found is not None:
        style = picture.regions[-1].cover if picture.regions else session.default.cover
        _commit(session, "hide region", (*picture.regions, replace(region, cover=style)))
        session.show_region(len(picture.regions) - 1)


def _put(session: Session, label: str, region: Region, gesture: Hashable = None) -> None:
    assert session.current and session.region is not None
    old, number = session.current.regions, session.region
    _commit(session, label, (*old[:number], region, *old[number + 1 :]), gesture)


def drag(session: Session, grip: Grip, by: Point, *, nudge: bool = False) -> None:
    """Nudges that follow each other are one step."""
    if (region := selected(session)) and session.current and session.current.size:
        moved = replace(region, box=dragged(region.box, grip, by, session.current.size))
        _put(session, "move region" if grip == WHOLE else "resize region", moved, "nudge" if nudge else None)


def restyle(session: Session, cover: str | None) -> None:
    if cover and (region := selected(session)):
        _put(session, "cover", replace(region, cover=cover))


def remove(session: Session) -> None:
    """Nothing is selected afterwards, so that a second Delete dismisses no face."""
    if (picture := session.current) and (number := session.region) is not None:
        session.region = None
        _commit(session, "delete region", (*picture.regions[:number], *picture.regions[number + 1 :]))
