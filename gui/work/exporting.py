"""The window's pictures as a batch for the core. Nothing here touches the window."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from guise import GuiseError
from guise.core.export.gate import Gate
from guise.core.export.inputs import Input
from guise.core.export.job import Job
from guise.core.export.marks import Marks
from guise.core.export.naming import plan_outputs
from guise.core.export.project import ExportChoice, digest_of
from guise.core.media.files import Slot, real, stamp_of
from guise.core.media.formats import format_for
from guise.gui.state.picture import Picture
from guise.gui.work.library import CHANGED


def pages_for(place: Path, choice: ExportChoice, *, several: bool) -> Mapping[str, Path]:
    """The review sheet and the summary, if they are asked for. They lie beside the folder or the file."""
    place = Path(os.path.abspath(place))  # noqa: PTH100
    name = place.name if several else place.stem
    return {
        page: place.parent / f"{name}.{page}.html" for page in ("review", "summary") if getattr(choice, page)
    }


def slots_for(
    pictures: Sequence[Picture], choice: ExportChoice, place: Path, gate: Gate, *, several: bool
) -> list[Slot]:
    if not several:
        format_for(place)
        return gate.admit([place])
    inputs = [Input(picture.path, picture.relative) for picture in pictures]
    return plan_outputs(inputs, place, suffix=choice.suffix, rename=choice.rename, gate=gate)


def job_for(picture: Picture, slot: Slot, names: Sequence[str]) -> Job:
    edits = picture.faces
    return Job(
        picture.path,
        slot.path,
        faces=[replace(e.face, doubtful=False) if e.face.doubtful and e.confirmed else e.face for e in edits],
        recipes=[edit.recipe for edit in edits],
        attempts=[picture.shown(edit) for edit in edits],
        regions=picture.regions,
        dismissed=[picture.outcome(edit) for edit in picture.listed if edit.dismissed and not edit.drawn],
        marks=Marks(picture.to_saved({}).faces, people=names),
        pixels=picture.pasted,
        refusal=picture.error,
        slot=slot,
        examined=stamp_of(real(picture.path)),
        seeded=picture.reseeded,
    )


def vouched(job: Job, digest: str | None) -> Job:
    """Boxes found in an earlier version of a file would miss the faces in this one."""
    try:
        same = job.refusal or job.pixels is not None or digest_of(job.source) == digest
    except GuiseError as error:
        return replace(job, refusal=str(error))
    return job if same else replace(job, refusal=CHANGED)
