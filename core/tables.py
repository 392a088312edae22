"""Tables that users write or open in a spreadsheet: labels, people's ids and file names."""

import csv
import io
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import charset_normalizer

from guise.core.domain.errors import InputError
from guise.core.media.files.paths import read_bytes
from guise.core.media.files.writing import write_bytes

MAX_TABLE_BYTES = 64 * 2**20  # about a million rows of labels
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what spreadsheets save; the last reads anything
_DELIMITERS = ",;\t|"
_END = "\0"  # in no text; it is read last, and a quote that never closes takes it in
_FORMULA = re.compile(r"'*[=+\-@\t\r]")  # OWASP's list of what a spreadsheet would run, even once escaped


class Row(dict[str, str]):
    """A row's cells by column name. `line` is its line in the file, for messages."""

    line: int


def _cell(text: str) -> str:
    text = unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").strip()
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _column(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", text.casefold())


def _text_of(path: Path, content: bytes) -> str:
    readings = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    text = min(readings, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if text is None or _END in str(text):
        raise InputError(f"{path}: not a text table; save it as CSV (UTF-8)")
    return str(text)


def _lines(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(f"{text}\n{_END}", newline=""), delimiter=delimiter, skipinitialspace=True
    )
    first = 1
    try:
        for cells in reader:
            if cells != [_END]:
                yield first, [_cell(cell) for cell in cells]
            first = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error


def read_table(path: Path, required: Sequence[str]) -> list[Row]:
    """The rows under the first line that names every `required` column.

    Column names come back in lower case with underscores, and cells trimmed; a cell that is missing is "".
    Titles above the header, empty rows, a Markdown fence and repeats of the header are passed over.
    """
    _, columns, lines = _header(path, _text_of(path, read_bytes(path, MAX_TABLE_BYTES)), required)
    return _rows(path, columns, lines, {_column(name) for name in required})


def file_of(table: Path, row: Row) -> Path:
    """A row's `file`, from the table, with either kind of slash, and accents as they are or as a Mac's."""
    path = table.parent
    for part in Path(row["file"].replace("\\", "/")).parts:
        decomposed = path / unicodedata.normalize("NFD", part)
        path = decomposed if os.path.exists(decomposed) else path / part  # noqa: PTH110 (Path's raises)
    return path


def _header(
    path: Path, text: str, required: Sequence[str]
) -> tuple[str, list[str], Iterator[tuple[int, list[str]]]]:
    """The delimiter, the columns, and the lines that follow."""
    wanted = {_column(name) for name in required}
    for delimiter in _DELIMITERS:
        lines = _lines(path, text, delimiter)
        for _, cells in lines:
            if wanted <= set(columns := [_column(cell) for cell in cells]):
                return delimiter, columns, lines
    raise InputError(f"{path}: no header line with the columns {', '.join(required)}")


def _rows(
    path: Path, columns: list[str], lines: Iterator[tuple[int, list[str]]], wanted: set[str]
) -> list[Row]:
    if twice := [name for name in wanted if columns.count(name) > 1]:
        raise InputError(f"{path}: there are two columns named {twice[0]}; remove one")
    rows = []
    for line, cells in lines:
        if not "".join(cells).strip("`") or [_column(cell) for cell in cells] == columns:
            continue
        if any(cells[len(columns) :]):
            raise InputError(
                f"{path}, line {line}: more cells than columns; put quotes around text with a comma"
            )
        if cells[-1].endswith(_END):
            raise InputError(f"{path}, line {line}: a closing quote is missing")
        row = Row(
            (name, cell) for name, cell in zip(columns, cells + [""] * len(columns), strict=False) if name
        )
        if any("\n" in row[name] or "\r" in row[name] for name in wanted):
            raise InputError(
                f"{path}, line {line}: a cell runs over several lines; is a closing quote missing?"
            )
        row.line = line
        rows.append(row)
    return rows


def _csv(rows: Iterable[Sequence[str]], delimiter: str) -> str:
    escaped = ([f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows)
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(escaped)
    return text.getvalue()


def extend_table(path: Path, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Add rows to a private table, or begin one. A spreadsheet opens them as text, and `read_table` gives the
    same cells back. What the user has put in it stays as it is, delimiter and all."""
    if not rows:
        return
    begun = _csv([columns], ",").encode("utf-8-sig")
    content = read_bytes(path, MAX_TABLE_BYTES) if has_content(path) else begun
    text = _text_of(path, content).removeprefix("\N{BYTE ORDER MARK}")
    delimiter, theirs, _ = _header(path, text, columns)
    cells = ([dict(zip(columns, row, strict=True)).get(name, "") for name in theirs] for row in rows)
    added = ("" if text.endswith(("\n", "\r")) else "\r\n") + _csv(cells, delimiter)
    if added.isascii() and b"\0" not in content:  # their bytes stay, in whichever code page they are
        content += added.encode()
    else:
        content = (text + added).encode("utf-8-sig", "backslashreplace")
    write_bytes(path, content, private=True)


def has_content(path: Path) -> bool:
    """False for a table that is still to be begun."""
    return path.exists() and path.stat().st_size > 0
