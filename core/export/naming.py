"""Where each input's result goes. Two inputs never share an output, and no output is an input."""

import contextlib
import itertools
import random
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from guise.core.domain.errors import InputError
from guise.core.export import ledger
from guise.core.export.gate import Gate, unnumbered
from guise.core.export.inputs import Input, is_picture, is_video, photo_header
from guise.core.export.report import Entry, some_of
from guise.core.media.files.locks import claimed, folded
from guise.core.media.files.paths import absolute, real, same_file
from guise.core.media.files.writing import Slot
from guise.core.media.photo.formats import PHOTO_SUFFIXES, RAW_SUFFIXES, format_for
from guise.core.media.video.export import check_video_name, suffix_for
from guise.core.tables import extend_table, has_content, read_table

_COLUMNS = ("new_name", "original")
_TABLE_PATIENCE = 120.0  # seconds to wait for another run that is planning its names


def distinct(names: Sequence[Path]) -> list[Path]:
    """The names, with -2, -3 and so on added to any that an earlier one has."""
    reserved, taken = {folded(name) for name in names}, set()
    result = []
    for name in names:
        if folded(name) in taken:
            numbered = (name.with_name(f"{name.stem}-{number}{name.suffix}") for number in itertools.count(2))
            name = next(other for other in numbered if folded(other) not in reserved)
        reserved.add(folded(name))
        taken.add(folded(name))
        result.append(name)
    return result


def names_table(folder: Path) -> Path:
    """The table of old and new names. It lies beside the folder, so that it is not handed on with it."""
    folder = absolute(folder)
    return folder.parent / f"{folder.name}.names.csv"


def output_suffix(
    path: Path, *, photos: str | None = None, codec: str | None = None, neutral: bool = False
) -> str:
    """The suffix of a file's result in a folder: its own, unless Guise cannot write that.

    `photos` is one for every photo, and a video's must fit its `codec`.
    A `neutral` one is a format's, since an unknown suffix may be the end of
    a name, as in `interview.smith`.
    """
    own = path.suffix.lower() if neutral else path.suffix
    if is_video(path):
        return suffix_for(codec, own)
    if photos or own.lower() in PHOTO_SUFFIXES:
        return photos or own
    if header := photo_header(path):
        return own if header.writable and not neutral else header.format.suffixes[0]
    return ".mp4" if neutral else own  # it cannot be read, and will fail by name


def check_name(source: Path, output: Path, codec: str | None = None) -> None:
    """Refuse an output whose suffix does not fit its input."""
    if photo_header(source):
        format_for(output)
    elif is_video(source):
        check_video_name(output, codec)


def _as_stored(path: Path) -> str:
    """As a table gives it back: what a cell would lose or could not hold is spelled out."""
    text = str(absolute(path)).encode(errors="backslashreplace").decode()
    text = re.sub(r"[\x00-\x1f\xa0]|\s$", lambda found: f"\\x{ord(found[0]):02x}", text)
    return unicodedata.normalize("NFC", text)


def _known_names(table: Path) -> set[tuple[str, str]]:
    """Pairs of a new name and its original."""
    rows = read_table(table, _COLUMNS) if has_content(table) else []
    pairs = {row.line: (row["new_name"], row["original"]) for row in rows if row["new_name"]}
    owners: dict[str, str] = {}
    for line, (name, original) in pairs.items():
        if not original:
            continue  # a remark, or a name that the user has struck out
        if not Path(name).stem.isdecimal():
            raise InputError(f"{table}, line {line}: new_name must be a numbered file such as 0001.jpg")
        if owners.setdefault(Path(name).stem, original) != original:
            raise InputError(f"{table}, line {line}: {name} is given to two originals; remove one row")
    return set(pairs.values())


def _neutral_names(
    inputs: Sequence[Input], suffixes: Sequence[str], folder: Path, seed: int | None
) -> list[str]:
    """Numbers in a shuffled order, as the order of names says something too. Old exports keep theirs."""
    known = _known_names(names_table(folder))
    stems = {original: Path(name).stem for name, original in sorted(known)}
    used = {Path(name).stem for name, _ in known} | {path.stem for path in folder.glob("*")}
    free = (stem for number in itertools.count(1) if (stem := f"{number:04}") not in used)
    originals = [_as_stored(each.path) for each in inputs]
    new = [original for original in originals if original not in stems]
    random.Random(seed).shuffle(new)
    stems |= dict(zip(new, free, strict=False))
    return [stems[original] + suffix for original, suffix in zip(originals, suffixes, strict=True)]


def _namesakes(inputs: Sequence[Input], folder: Path) -> Iterator[Input]:
    """The other pictures and folders beside the inputs whose names theirs could meet."""
    places: dict[tuple[Path, Path], set[Path]] = {}
    for each in inputs:
        places.setdefault((each.path.parent, each.relative.parent), set()).add(each.path)
    for (source, within), paths in places.items():
        if same_file(source, folder / within):  # they may be the exports themselves
            continue
        stems = {folded(stem) for path in paths for stem in (path.stem, unnumbered(path.stem))}
        own = {folded(path.stem) for path in paths}
        with contextlib.suppress(OSError):
            for path in set(source.iterdir()) - paths:
                meets = folded(path.stem) in stems or folded(unnumbered(path.stem)) in own
                if meets and (path.is_dir() or is_picture(path)):
                    yield Input(path, within / path.name)


def _earlier_names(
    wanted: Mapping[Input, Path], usual: Mapping[Input, Path], folder: Path
) -> dict[Input, Path]:
    """The names that twins' exports already have, so that none takes another's when a twin comes or goes."""
    there: dict[str, list[Path]] = {}
    for within in {name.parent for name in wanted.values()}:
        with contextlib.suppress(OSError):  # the gate names what is wrong with the folder
            for path in (folder / within).iterdir():
                for stem in {path.stem, unnumbered(path.stem)}:
                    there.setdefault(folded(within / f"{stem}{path.suffix}"), []).append(path)
    claims = []
    for each, name in wanted.items():
        family, own = there.get(folded(name), []), folder / usual[each]
        if family != [own] and (own in family or folder / name in family):
            exports = ledger.exports_among(sorted(family), each.path)
            claims += [(each, path.relative_to(folder)) for path in exports]
    kept, given = dict[Input, Path](), set[Path]()
    for each, name in sorted(claims, key=lambda claim: claim[1] != usual[claim[0]]):  # copies claim the same
        if each not in kept and name not in given:
            kept[each] = name
            given.add(name)
    return kept


def _own_names(inputs: Sequence[Input], folder: Path, asked: str | None, codec: str | None) -> list[Path]:
    """Each gets the name that it would get with its whole folder, and so never another's export.

    A file yields to a folder, one that has to change its format to one that need not, and a raw file to any.
    All yield to one whose export has the name already.
    """
    others = list(_namesakes(inputs, folder))
    folders = [each.relative for each in others if each.path.is_dir()]
    files = [*inputs, *(each for each in others if each.relative not in folders)]
    folders += [parent for each in inputs for parent in each.relative.parents[:-1]]
    taken = list({folded(each): each for each in folders}.values())
    sources = {source: n for n, source in enumerate(dict.fromkeys(each.path.parent for each in files))}
    wanted, ranks = {}, {}
    for each in files:
        old, new = each.relative.suffix, output_suffix(each.path, photos=asked, codec=codec)
        wanted[each] = each.relative.parent / f"{each.relative.stem}{new}"
        ranks[each] = (
            old.lower() in RAW_SUFFIXES,
            new not in (old, asked),
            sources[each.path.parent],
            each.path,
        )
    wanted = {each: wanted[each] for each in sorted(files, key=ranks.__getitem__)}

    def named(first: Mapping[Input, Path]) -> dict[Input, Path]:
        names = {**first, **{each: name for each, name in wanted.items() if each not in first}}
        return dict(zip(names, distinct([*taken, *names.values()])[len(taken) :], strict=True))

    names = named(_earlier_names(wanted, named({}), folder))
    return [names[each] for each in inputs]


def about_numbered(entries: Sequence[Entry]) -> str:
    """A sentence on the results in a folder that `distinct` gave a number, or nothing."""
    pairs = [
        f"{entry.input} is {entry.output.name}"
        for entry in entries
        if entry.output and re.fullmatch(rf"{re.escape(entry.input.stem)}-\d+", entry.output.stem)
    ]
    return f"Names that would meet were numbered: {some_of(pairs, most=10)}." if pairs else ""


def stems_of(sources: Sequence[Path], folder: Path) -> set[Path]:
    """Each place within `folder`, less its suffix, that an export of these inputs could have been given."""
    stems = {
        Path(*parts[start:])
        for parts in ((source.absolute().parent / source.stem).parts for source in sources)
        for start in range(1, len(parts))
    }
    return stems | set(map(Path, numbers_of(sources, folder)))


def numbers_of(sources: Sequence[Path], folder: Path) -> dict[str, Path]:
    """Those inputs that the folder's table of names has, by their new name less its suffix."""
    originals = {_as_stored(source): source for source in sources}
    with contextlib.suppress(InputError):  # the table only has to be sound for a run that adds to it
        known = _known_names(names_table(folder))
        return {Path(name).stem: originals[original] for name, original in known if original in originals}
    return {}


def plan_outputs(
    inputs: Sequence[Input],
    folder: Path,
    gate: Gate,
    *,
    suffix: str | None = None,
    codec: str | None = None,
    rename: bool = False,
    seed: int | None = None,
) -> list[Slot]:
    """One output in `folder` for each input, as admitted by the run's `gate`.

    `suffix` gives every photo another format. `rename` drops names and sub-folders for numbers, and adds them
    to `names_table(folder)` at once, so that an export that is stopped can go on under the same names.
    """
    if not rename:
        return gate.admit([folder / name for name in _own_names(inputs, folder, suffix, codec)], folder)
    suffixes = [output_suffix(each.path, photos=suffix, codec=codec, neutral=True) for each in inputs]
    table = real(names_table(folder))
    gate = replace(gate, private=[*gate.private, table])
    with claimed(table, patience=_TABLE_PATIENCE):  # or two runs would give out the same numbers
        numbered = _neutral_names(inputs, suffixes, folder, seed)
        slots = gate.admit([folder / name for name in distinct([*map(Path, numbered)])], folder)
        rows = {(name, _as_stored(each.path)) for name, each in zip(numbered, inputs, strict=True)}
        extend_table(table, _COLUMNS, sorted(rows - _known_names(table)))
    return slots
