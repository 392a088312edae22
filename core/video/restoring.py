"""Between an edit, which names an analysis's tracks, and a saved one, which names places in frames."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.errors import InputError
from guise.core.domain.face import Box, share_inside
from guise.core.domain.recipe import Recipe
from guise.core.domain.region import Region
from guise.core.model_set import Models
from guise.core.recognition.matcher import Matcher
from guise.core.tracking.motion import grow
from guise.core.video.analysis import VideoAnalysis
from guise.core.video.doubles import without_doubles
from guise.core.video.edit import Edit, Mask, Span, Tracklet
from guise.core.video.edit_file import (
    Path,
    SavedEdit,
    SavedMask,
    SavedPerson,
    SavedTrack,
    edit_values,
    path_within,
)
from guise.core.video.linking import apart_from_lookalikes, referenced
from guise.core.video.report import runs_of
from guise.core.video.settling import portraits_of

_BOX_EVERY = 12  # frames between a saved track's boxes
_SAME_FACE = 0.6  # of each of two boxes, in the other
_ROUNDED = 0.0056  # seconds; a listing has times to the millisecond, and a spreadsheet may keep hundredths
_MARGIN = 0.15  # of a box that no face was found in: room for ears and hair, as under a face's cover


def _boxes(video: VideoAnalysis, frame: int) -> dict[int, Box]:
    faces = video.faces(frame).items()
    return {track: (face.box[0] - video.seam.margin, *face.box[1:]) for track, face in faces}


def saved_from(edit: Edit, video: VideoAnalysis) -> SavedEdit:
    def track(each: Tracklet) -> SavedTrack:
        frames = [*range(each.first, each.last, _BOX_EVERY), each.last]
        path = tuple((frame, _boxes(video, frame)[each.track]) for frame in frames)
        return SavedTrack(path, each.sure, each.doubtful, "dismiss" if each.dismissed else None)

    people = (SavedPerson(n, edit.person(n), tuple(map(track, lane))) for n, lane in edit.lanes.items())
    masks = (
        SavedMask(mask.region, tuple(enumerate(mask.boxes, mask.first)), mask.keys) for mask in edit.masks
    )
    return SavedEdit(tuple(people), tuple(masks), video.fingerprint)


def listing(video: VideoAnalysis, models: Models) -> dict[str, Any]:
    """A video's people as plain values, with how they look and their tracks' times."""
    edit = Edit(Recipe(seed=0), video.tracklets)
    values, seconds = edit_values(saved_from(edit, video)), (video.times - video.times[0]).round(3).tolist()
    for person, lane in zip(values["people"], edit.lanes.values(), strict=True):
        portraits = portraits_of(video, lane, models)
        view = portraits.views[0][1] if portraits else None
        apparent = (
            {name: max(shares, key=shares.__getitem__) for name, shares in view.reading.items()}
            if view
            else None
        )
        person |= {"apparent": apparent, "child": bool(view and view.child)}
        for track in person["tracks"]:
            track |= {"start": seconds[track["first_frame"]], "end": seconds[track["last_frame"]]}
    return {"frames": len(video), "cuts": video.cuts[1:], **values}


def edit_for(
    video: VideoAnalysis,
    recipe: Recipe,
    matcher: Matcher,
    saved: SavedEdit | None = None,
    references: Sequence[Array] = (),
) -> Edit:
    """The analysis's own people, or the saved ones; with those whom the `references` show spared."""
    edit = without_doubles(_restored(saved, video, recipe) if saved else Edit(recipe, video.tracklets), video)
    for reference in references:
        edit = apart_from_lookalikes(edit, video.logs, reference, matcher)
    for number in referenced(edit.lanes, video.logs, references, matcher):
        if edit.person(number).recipe is None:  # a choice that names them comes first
            edit = edit.with_person(number, recipe=replace(recipe, action="spare"))
    return edit


def _along(path: Path, frames: Sequence[int]) -> list[Box]:
    known, boxes = zip(*path, strict=True)
    edges = np.array([np.interp(frames, known, edge) for edge in np.transpose(boxes)])
    return [(x, y, width, height) for x, y, width, height in edges.T.tolist()]


def _track_at(video: VideoAnalysis, frame: int, box: Box) -> int | None:
    fits = {n: min(share_inside(box, own), share_inside(own, box)) for n, own in _boxes(video, frame).items()}
    return max((n for n in fits if fits[n] >= _SAME_FACE), key=fits.__getitem__, default=None)


def _tracks_along(video: VideoAnalysis, path: Path) -> dict[int, int | None]:
    """For each frame of a saved track, the analysis's track that is in its place."""
    found = {frame: _track_at(video, frame, box) for frame, box in path if frame < len(video)}
    for (start, _), (end, _) in itertools.pairwise(path):
        frames = range(start + 1, min(end, len(video)))
        if found.get(start) is not None and found[start] == found.get(end):
            found |= dict.fromkeys(frames, found[start])
        elif frames:
            found |= {
                n: _track_at(video, n, box) for n, box in zip(frames, _along(path, frames), strict=True)
            }
    return found


def _timed(track: SavedTrack, video: VideoAnalysis) -> SavedTrack:
    """Where a time and its frame disagree, the one that is no longer as it was listed holds."""
    seconds, frames = video.times - video.times[0], [track.path[0][0], track.path[-1][0]]
    for side, (name, edge) in enumerate((("start", "first"), ("end", "last"))):
        if (time := track.seconds[side]) is not None:
            off = np.abs(seconds - time)
            timed = int(off.argmin() if off.min() <= _ROUNDED else np.searchsorted(seconds, time) - side)
            edited = {timed, frames[side]} - {getattr(each, edge) for each in video.tracklets}
            if timed != frames[side] and len(edited) != 1:
                raise InputError(
                    f"a track's {name}, {time:g} s, is frame {timed}, "
                    f"but its {edge}_frame is {frames[side]}; make them agree"
                )
            frames[side] = min(edited, default=timed)
    return replace(track, path=path_within(dict(track.path), *frames))


def _restored(saved: SavedEdit, video: VideoAnalysis, recipe: Recipe) -> Edit:
    """What a saved track does not account for is someone new, and where it finds no face it is covered."""
    if saved.fingerprint not in (None, video.fingerprint):
        raise InputError("its people were marked in another video, or in this one before it changed")
    masks, people = [_mask(each, len(video)) for each in saved.masks], {}
    owners: dict[tuple[int, int], Tracklet] = {}
    for stated in saved.people:
        each = replace(stated, tracks=tuple(_timed(track, video) for track in stated.tracks))
        person = each.person
        if each.adult:
            person = replace(person, recipe=replace(person.recipe or recipe, children="alter"))
        if each.action and each.action != "dismiss":
            person = replace(person, recipe=replace(person.recipe or recipe, action=each.action))
        for track in each.tracks:
            first, last, own = track.path[0][0], track.path[-1][0], person.recipe or recipe
            action, found = track.action or each.action or own.action, _tracks_along(video, track.path)
            if first >= len(video):
                raise InputError(f"a track starts at frame {first}, and the video has {len(video)}")
            if track.action and track.action != "dismiss":
                span = Span(first, last, track.action)  # the later wins, and must not lift a span's cover
                spans = (span, *person.spans) if track.action == "spare" else (*person.spans, span)
                person = replace(person, spans=spans)
            sure = track.sure or track.action == "spare"
            owner = Tracklet(0, 0, 0, each.number, sure, track.doubtful, action == "dismiss")
            for frame, number in found.items():
                # Of two marks on one face, one that hides it wins.
                if number is not None and ((number, frame) not in owners or action in ("alter", "cover")):
                    owners[number, frame] = owner
            missed = [frame for frame, number in found.items() if number is None]
            for start, end in runs_of(missed) if action in ("alter", "cover") else ():
                boxes = tuple(grow(box, _MARGIN) for box in _along(track.path, range(start, end + 1)))
                masks.append(Mask(Region(boxes[0], cover=own.cover), start, boxes))
        people[each.number] = person
    tracklets, taken = [], max(people, default=0)
    for piece in video.tracklets:
        stranger = replace(piece, person=taken + piece.person)
        for frame in range(piece.first, piece.last + 1):
            owners.setdefault((piece.track, frame), stranger)
    for number, log in video.logs.items():
        start = log.first
        for owner, group in itertools.groupby(owners[number, n] for n in range(log.first, log.last + 1)):
            tracklets.append(replace(owner, track=number, first=start, last=start + len(list(group)) - 1))
            start = tracklets[-1].last + 1
    return Edit(recipe, tuple(tracklets), people, tuple(masks))


def _mask(saved: SavedMask, length: int) -> Mask:
    path = saved.path or ((0, saved.region.box), (length, saved.region.box))
    if not (frames := range(path[0][0], min(path[-1][0] + 1, length))):
        raise InputError(f"a region starts at frame {path[0][0]}, and the video has {length}")
    return Mask(
        saved.region, frames[0], tuple(_along(path, frames)), tuple(n for n in saved.keys if n in frames)
    )
