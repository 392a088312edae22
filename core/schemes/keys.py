"""The user's secret key, and the two things done with it: naming new faces, and sealing files."""

import hmac
import json
import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path

import json5
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from guise.core.domain.errors import InputError, OutputError
from guise.core.domain.names import canonical_id
from guise.core.media.files.kinds import Kind, kind_of
from guise.core.media.files.paths import unreadable
from guise.core.media.files.writing import Slot, write_bytes

VERSION = 1  # of key files and of sealed files
_FORMAT = "guise-key"
_SECRET_BYTES = 32
_NONCE_BYTES = 12  # AES-GCM's own size; random ones are safe for 2**32 files (NIST SP 800-38D)
_MAX_KEY_BYTES = 4096  # a key file has about 100


@dataclass(frozen=True)
class Key:
    """Each use has a subkey of its own, so that none says anything about another."""

    secret: bytes = field(repr=False)

    def _subkey(self, purpose: str) -> bytes:
        return hmac.digest(self.secret, f"guise {purpose}".encode(), "sha256")

    def pseudonym_seed(self, person: str) -> int:
        """The seed of this person's new face: a keyed hash of their id, and of nothing else."""
        digest = hmac.digest(self._subkey("pseudonym"), canonical_id(person).encode(), "sha256")
        return int.from_bytes(digest[:16], "big")

    def seal(self, path: Path, kind: str, content: bytes) -> None:
        """Write a file that only this key opens, and that cannot be changed unnoticed (AES-256-GCM)."""
        header, nonce = f"guise {kind} {VERSION}\n".encode(), secrets.token_bytes(_NONCE_BYTES)
        sealed = AESGCM(self._subkey(kind)).encrypt(nonce, content, header)
        write_bytes(path, header + nonce + sealed, private=True)

    def unseal(self, path: Path, kind: str) -> bytes:
        """The content of a file that `seal` wrote."""
        start = f"guise {kind} ".encode()
        try:
            with path.open("rb") as file:
                header = file.readline(len(start) + 8)
                version = header.removeprefix(start).strip()
                if not (header.startswith(start) and version.isdigit()):
                    raise InputError(f"{path}: not a {kind} file from Guise")
                _refuse_newer(path, int(version))
                nonce, sealed = file.read(_NONCE_BYTES), file.read()
            return AESGCM(self._subkey(kind)).decrypt(nonce, sealed, header)
        except OSError as error:
            raise unreadable(path, error) from error
        except (InvalidTag, ValueError):
            raise InputError(f"{path}: made with another key, or changed since") from None


def _refuse_newer(path: Path, version: int) -> None:
    if version > VERSION:
        raise InputError(f"{path}: written by a newer Guise; update to open it")


def new_key(path: Path) -> Key:
    """Make a key that only its owner can read. No file is ever replaced: a lost key cannot be made again."""
    if os.path.lexists(path):
        raise OutputError(f"{path}: already exists, and a key never replaces a file; choose another name")
    key = Key(secrets.token_bytes(_SECRET_BYTES))
    content = {"format": _FORMAT, "version": VERSION, "secret": key.secret.hex()}
    write_bytes(Slot(path), (json.dumps(content) + "\n").encode(), private=True)
    return key


def load_key(path: Path) -> Key:
    """Read a key that `new_key` made."""
    try:
        with path.open("rb") as file:
            text = file.read(_MAX_KEY_BYTES)
        content = json5.loads(text.decode(json.detect_encoding(text)))  # people write a label into their keys
        if content["format"] == _FORMAT:
            _refuse_newer(path, int(content["version"]))
            if len(secret := bytes.fromhex(content["secret"])) == _SECRET_BYTES:
                return Key(secret)
    except FileNotFoundError:
        raise InputError(f"{path}: no such key; `guise key new FILE` makes one") from None
    except OSError as error:
        raise unreadable(path, error) from error
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        pass  # the parser's own message could quote the secret
    if (kind := kind_of(path)) not in (None, Kind.KEY, Kind.OTHER):
        raise InputError(f"{path}: is {kind.value}, not a key")
    raise InputError(f"{path}: not a Guise key, or damaged")
