"""What became of each file and face, for people and as JSON."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from guise.core.domain.attempt import Attempt
from guise.core.domain.errors import InputError
from guise.core.domain.outcome import BY_CHOICE, Outcome
from guise.core.media.files.paths import Stamp, real, unreadable
from guise.core.protect.rates import independent_rate

if TYPE_CHECKING:
    from guise.core.export.job import Settings

VERSION = 1
WRITTEN, NO_FACE, FAILED = "written", "no-face", "failed"
_OUTCOMES = ("faces", "regions", "dismissed")


def counted(count: int, noun: str) -> str:
    """Such as "1 face" or "3 faces"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


@dataclass(frozen=True)
class Entry:
    """One file's outcome. A region, or a detection that the user `dismissed`, is never counted as a face.

    `output` is None unless a file was written; one that is copied without a face keeps the status "no-face".
    `details` are further fields for the report. `notes` are sentences for the user, and `dropped` those on
    what every export leaves out of such a file. `attempts` never enter the report. `receipts` tie the
    output's bytes to its input and settings. `source` is the input's SHA-256, and `written` the output's
    stamp and SHA-256.
    """

    input: Path
    output: Path | None
    status: str
    error: str | None = None
    faces: Sequence[Outcome] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()
    regions: Sequence[Outcome] = ()
    dismissed: Sequence[Outcome] = ()
    attempts: Sequence[Attempt] = field(default=(), repr=False)
    dropped: Sequence[str] = ()
    receipts: Sequence[str] = field(default=(), repr=False)
    source: bytes = field(default=b"", repr=False)
    written: tuple[Stamp | None, bytes] | None = field(default=None, repr=False)

    @classmethod
    def failure(cls, source: Path, error: str) -> "Entry":
        """A failed entry, whose message names the input even when the cause lies elsewhere."""
        return cls(source, None, FAILED, error if error.startswith(str(source)) else f"{source}: {error}")

    @property
    def concerns(self) -> list[str]:
        """What someone should look at before publishing this file. They do not repeat its name."""
        if self.status == FAILED:
            return [str(self.error).removeprefix(f"{self.input}: ")]
        found = Counter(each for face in (*self.faces, *self.dismissed) for each in face.concerns)
        concerns = [f"{counted(count, 'face')} {what}" for what, count in found.items()]
        if self.status == NO_FACE:
            how = "with its picture unaltered" if self.details.get("sound") else "unaltered"
            first = f"no face found; written {how}" if self.output else "no face found, so not written"
            return [first, *(concerns if self.output else ())]
        if spans := [
            each for each in self.details.get("covered_spans", ()) if each["reasons"] != [BY_CHOICE]
        ]:
            seconds = sum(span["end"] - span["start"] for span in spans)
            concerns.append(f"a face is covered for {seconds:.1f} s in {counted(len(spans), 'span')}")
        return concerns

    def to_dict(self) -> dict[str, Any]:
        return {
            "input": str(self.input),
            "output": None if self.output is None else str(self.output),
            "status": self.status,
            "error": self.error,
            **{name: [each.to_dict() for each in getattr(self, name)] for name in _OUTCOMES},
            **self.details,
            "notes": [*self.notes, *self.dropped],
            "needs_a_look": self.concerns,
            "receipts": list(self.receipts),
        }

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Entry":
        """The reverse of `to_dict`."""
        details = {name: value for name, value in values.items() if name != "needs_a_look"}
        source, output, status, error = (details.pop(name) for name in ("input", "output", "status", "error"))
        lists: dict[str, Any] = {name: [*map(Outcome.from_dict, details.pop(name, ()))] for name in _OUTCOMES}
        lists |= {name: details.pop(name, ()) for name in ("notes", "dropped", "receipts")}
        return cls(Path(source), output and Path(output), status, error, details=details, **lists)


def summary(entries: Sequence[Entry], total: int | None = None) -> str:
    """An export in a sentence or two. `total` also counts the files that a stopped one did not reach."""
    statuses = Counter(entry.status for entry in entries)
    actions = Counter(face.action for entry in entries if entry.status == WRITTEN for face in entry.faces)
    written = sum(entry.output is not None for entry in entries)
    files = [f"Wrote {written} of {counted(total or len(entries), 'file')}"]
    if resumed := sum(bool(entry.details.get("resumed")) for entry in entries):
        files[0] += f" ({resumed} earlier)"
    files += [
        f"{statuses[key]} {words}"
        for key, words in ((NO_FACE, "had no face"), (FAILED, "failed"))
        if statuses[key]
    ]
    faces = [f"{actions[action]} {action}" for action in ("altered", "covered", "spared") if actions[action]]
    regions = sum(len(entry.regions) for entry in entries if entry.output)
    sentences = [
        "; ".join(files),
        faces and f"Faces: {', '.join(faces)}",
        regions and f"Regions: {regions} covered",
    ]
    return " ".join(f"{each}." for each in sentences if each)


def notes_of(entries: Sequence[Entry]) -> list[str]:
    """Each note once, after the files that it is about where there are several."""
    about: dict[str, list[Path]] = {}
    for entry in entries:
        for note in dict.fromkeys((*entry.notes, *entry.dropped)):
            about.setdefault(note, []).append(entry.input)
    if len(entries) == 1:
        return list(about)
    return [f"{some_of([path.name for path in paths])}: {note}" for note, paths in about.items()]


def some_of(names: Sequence[str], most: int = 3) -> str:
    """Such as "a, b, c and 2 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def about_check(entries: Sequence[Entry], settings: "Settings") -> str:
    """The check's verdict on a whole export, in words; empty where there is none to give."""
    altered = [face for entry in entries if entry.output for face in entry.faces if face.action == "altered"]
    verdicts = [face.matched for face in altered if face.matched is not None]
    if not verdicts:
        return "The result was not checked against the original." if altered else ""
    name = {"built-in": "The built-in recogniser", "sface": "SFace"}[settings.models.choice.matcher]
    if any(verdicts):
        return f"{name} still matches {sum(verdicts)} of {counted(len(verdicts), 'altered face')}."
    if all(face.recognisable_by_choice for face in altered):
        return ""
    doubts = {
        "Too close to call": sum(face.close for face in altered),
        "Not checked": len(altered) - len(verdicts),
    }
    doubt = "".join(f" {words}: {count} of {len(altered)}." for words, count in doubts.items() if count)
    which = "checked" if doubts["Not checked"] else "altered"
    return f"{name} no longer matches any {which} face; a stronger one may.{doubt} {independent_rate()}"


def read_written(path: Path) -> dict[Path, Entry]:
    """An earlier report's entries for the files that were written, by their real paths."""
    try:
        report = json.loads(path.read_bytes())
        if report["version"] > VERSION:
            raise InputError(f"{path}: written by a newer Guise; update to go on with it")
        listed = map(Entry.from_dict, (*report.get("earlier", ()), *report["files"]))
        entries = {real(each.output): each for each in listed if each.output}
    except OSError as problem:
        raise unreadable(path, problem) from problem
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path}: not a report from Guise") from None
    return entries
