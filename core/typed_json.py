"""JSON as people leave it after editing by hand."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from guise.core.domain.errors import InputError, UsageError
from guise.core.media.files.paths import read_bytes

_LENIENT_BYTES = 2**20  # JSON5's reader takes about ten seconds for this much


def fields_of(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """By names in lower case, none of which may come twice."""
    values: dict[str, Any] = {}
    for name, value in pairs:
        if (name := name.strip().lower()) in values:
            raise UsageError(f"'{name}' is given twice")
        values[name] = value
    return values


def read_json(path: Path, most_bytes: int) -> Any:
    """With comments and spare commas too, unless the file is large. Raises InputError."""
    content = read_bytes(path, most_bytes)
    try:
        text = content.decode(json.detect_encoding(content))
        try:
            return json.loads(text, object_pairs_hook=fields_of)
        except ValueError:
            if len(content) > _LENIENT_BYTES:
                raise
            import json5

            return json5.loads(text, object_pairs_hook=fields_of)
    except (UnicodeDecodeError, RecursionError):
        raise InputError(f"{path}: not JSON in UTF-8 or UTF-16; save it as that") from None
    except UsageError as error:
        raise InputError(f"{path}: {error}") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON ({str(error).replace('<string>:', 'line ')})") from None
