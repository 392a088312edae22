"""Who has been seen under a key, so that a person keeps their pseudonym from one batch to the next."""

import base64
import contextlib
import json
import os
import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import filelock
import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.errors import InputError, ModelError, OutputError, UsageError
from guise.core.domain.names import canonical_id
from guise.core.media.files.kinds import Kind, kind_of
from guise.core.media.files.paths import cause_of, real, same_file, unwritable
from guise.core.recognition.matcher import SFACE_ID, Matcher
from guise.core.schemes.clustering import COPY, cluster_people, confirmed_people, members, same_person_bar
from guise.core.schemes.keys import Key, load_key
from guise.core.schemes.subject import Subject

_KIND = "registry"
_SUFFIX = ".people"


def registry_path(key_file: Path) -> Path:
    """Where a key's registry is kept: beside the key itself, by whatever link it is reached."""
    key_file = real(key_file)
    path = _beside(key_file)
    with contextlib.suppress(OSError):
        if not path.exists() and key_file.stat().st_nlink > 1:  # a hard link has no target, only twins
            others = sorted(key_file.parent.glob(f"*{_SUFFIX}"))
            path = next((each for each in others if same_file(each.with_suffix(""), key_file)), path)
    return real(path) if path.exists() else path  # a broken link must not pass for an empty registry


def _beside(key_file: Path) -> Path:
    return key_file.parent / f"{key_file.name}{_SUFFIX}"


def registry_files(key_file: Path) -> list[Path]:
    """The key's registry, and any that `find_registry` has yet to take in."""
    path, stray = registry_path(key_file), _beside(key_file)
    if not stray.is_file() or same_file(stray, path):
        return [path]
    return [path, stray] if path.exists() else [stray]


def find_registry(key_file: Path, key: Key) -> Path:
    """`registry_path`, after taking in any that an earlier release began beside a link to the key."""
    path, stray = registry_path(key_file), _beside(key_file)
    if stray.is_file() and not same_file(stray, path):
        with open_registry(path, key) as registry:
            other = read_registry(stray, key)
            if registry.records and other.records and registry.matcher != other.matcher:
                raise InputError(
                    f"{stray}: this key also has {path}, filled by another recogniser; move one away"
                )
            registry.absorb(other)
        delete_registry(stray)
    return path


def matcher_for_key(key_file: Path | None, choice: str = "auto") -> str:
    """A choice of recogniser, in which "auto" gives way to the one that filled this key's registry."""
    if choice != "auto" or key_file is None:
        return choice
    key = load_key(key_file)
    for path in registry_files(key_file):
        if (registry := read_registry(path, key)).records:
            return "sface" if registry.matcher == SFACE_ID else "built-in"
    return choice


@dataclass(eq=False)
class Record:
    """One face that was seen. `number` is its place in the picture, and `serial` the record's name."""

    serial: int
    person: str
    picture: str
    number: int
    template: Array = field(repr=False)


@dataclass
class Registry:
    """`matcher` is the id of the recogniser that made the templates, and `serial` the last one given out.

    `revision` changes whenever a known face gets another id, or none.
    """

    matcher: str = ""
    serial: int = 0
    records: list[Record] = field(default_factory=list)
    revision: str = ""

    @property
    def people(self) -> dict[str, list[Record]]:
        """The records of each person, by id."""
        groups = members([record.person for record in self.records])
        return {self.records[group[0]].person: [self.records[n] for n in group] for group in groups}

    @property
    def ids(self) -> dict[int, str]:
        """Each face's, by its serial."""
        return {record.serial: record.person for record in self.records}

    def suits(self, matcher: Matcher) -> bool:
        return not self.records or self.matcher == matcher.id

    def identify(
        self, subjects: Sequence[Subject], matcher: Matcher, given: Sequence[str | None] | None = None
    ) -> list[str]:
        """An id for each face, which is remembered.

        An id that is `given` comes first, then that of the same photograph seen before, so corrections hold.
        The other faces are clustered, and each cluster joins the person it resembles or becomes a new one.
        """
        if not self.suits(matcher):
            raise ModelError(
                f"this key's people were told apart by another recogniser than {matcher.name}; "
                "choose that one, give ids in a table, or start again with `guise people delete`"
            )
        self.matcher = matcher.id
        for record in self.records:  # release 0.1.0 stored them as they are extracted
            record.template = matcher.comparable(record.template)
        ids = list(given or [None] * len(subjects))
        known = np.array([record.template for record in self.records])
        for index, subject in enumerate(subjects):
            similarities = known @ subject.template if len(known) else np.zeros(1)
            if similarities.max() >= COPY:
                record = self.records[similarities.argmax()]
                record.person = ids[index] = ids[index] or record.person
            elif person := ids[index]:
                self._remember(subject, person)
        self._identify_new(subjects, ids, matcher)
        return [str(person) for person in ids]

    def _identify_new(self, subjects: Sequence[Subject], ids: list[str | None], matcher: Matcher) -> None:
        new = [index for index, person in enumerate(ids) if person is None]
        least = same_person_bar(matcher, len(self.records) + len(new))
        means = {
            person: np.mean([record.template for record in records], axis=0)
            for person, records in self.people.items()
        }
        names, known = list(means), np.array(list(means.values()))
        present = {(subject.picture, person) for subject, person in zip(subjects, ids, strict=True)}
        seen = np.array([record.template for record in self.records])
        for subject in (subjects[n] for n in new if names and subjects[n].beside):
            copies = np.flatnonzero((seen @ np.transpose(subject.beside)).max(axis=1) >= COPY)
            present |= {(subject.picture, self.records[n].person) for n in copies}
        described = [each for n in new if (each := subjects[n].appearance) is not None]
        labels = cluster_people(
            [subjects[n].template for n in new],
            [subjects[n].picture for n in new],
            matcher,
            described if len(described) == len(new) else None,
        )
        offers = []
        for group in members(labels):
            faces = [new[n] for n in group]
            mean = np.mean([subjects[face].template for face in faces], axis=0)
            similarities = known @ mean if names else np.zeros(1) - 1
            offers.append((float(similarities.max()), int(similarities.argmax()), faces))
        for similarity, nearest, faces in sorted(offers, reverse=True):
            pictures = {subjects[face].picture for face in faces}
            joins = similarity >= least and not any((each, names[nearest]) in present for each in pictures)
            person = names[nearest] if joins else new_id()
            present |= {(each, person) for each in pictures}
            for face in faces:
                ids[face] = person
                self._remember(subjects[face], person)

    def join(self, subjects: Sequence[Subject]) -> None:
        """Give the remembered faces of each confirmed person one id: the oldest, which may be published."""
        known = np.array([record.template for record in self.records])
        for faces in confirmed_people(subjects):
            theirs = [self.records[(known @ subjects[face].template).argmax()] for face in faces]
            own = {record.person for record in theirs}
            oldest = next(record.person for record in self.records if record.person in own)
            for record in theirs:
                record.person = oldest

    def _remember(self, subject: Subject, person: str) -> None:
        self.serial += 1
        picture = str(subject.picture.absolute())
        self.records.append(Record(self.serial, person, picture, subject.number, subject.template))

    def absorb(self, other: "Registry") -> None:
        """Add another registry's faces. Where both have seen a photograph, this one's id holds."""
        if not self.records:
            self.matcher = other.matcher
        known = np.array([record.template for record in self.records])
        for record in other.records:
            if not len(known) or (known @ record.template).max() < COPY:
                self.records.append(replace(record, serial=self.serial + record.serial))
        self.serial += other.serial

    def _records_of(self, person: str) -> list[Record]:
        if not (records := self.people.get(canonical_id(person))):
            raise UsageError(f"nobody has the id '{person}'; `guise people list` shows the ids")
        return records

    def merge(self, person: str, into: str) -> None:
        """Two ids are one person, who keeps the id and face of `into`."""
        kept = self._records_of(into)[0].person
        for record in self._records_of(person):
            record.person = kept

    def move(self, serials: Sequence[int], person: str | None = None) -> str:
        """These faces are someone else: a known `person`, or by default a new one. Returns their id."""
        if unknown := set(serials) - {record.serial for record in self.records}:
            raise UsageError(f"there is no face {min(unknown)}; `guise people list` shows the numbers")
        person = new_id() if person is None else self._records_of(person)[0].person
        for record in self.records:
            if record.serial in serials:
                record.person = person
        return person

    def rename(self, person: str, name: str) -> None:
        """Give someone the id, and so the face, that they have in a table."""
        if not canonical_id(name):
            raise UsageError("the new id is empty")
        for record in self._records_of(person):
            record.person = canonical_id(name)

    def forget(self, person: str) -> None:
        """Remove all trace of someone. If they are seen again, they get a new id and face."""
        gone = self._records_of(person)[0].person
        self.records = [record for record in self.records if record.person != gone]


def new_revision() -> str:
    return secrets.token_hex(8)


def new_id() -> str:
    # Random, since a counter that started again would hand an earlier person's face to a stranger.
    return f"p-{secrets.token_hex(5)}"


def is_unnamed(person: str) -> bool:
    """Whether an id is from `new_id`, and not from the user."""
    return bool(re.fullmatch(r"p-[0-9a-f]{10}", person))


def read_registry(path: Path, key: Key) -> Registry:
    """The registry in a file, or an empty one if there is no file."""
    if not os.path.lexists(path):
        return Registry()
    content = json.loads(key.unseal(path, _KIND))
    for record in content["records"]:
        record["template"] = np.frombuffer(base64.b64decode(record["template"]), "<f2").astype(np.float32)
    records = [Record(**each) for each in content["records"]]
    return Registry(content["matcher"], content["serial"], records, content.get("revision", ""))


def registry_of(key_file: Path) -> Registry:
    """As it is now, to be read."""
    key = load_key(key_file)
    return read_registry(find_registry(key_file, key), key)


@contextlib.contextmanager
def open_registry(path: Path, key: Key) -> Iterator[Registry]:
    """The registry, to be changed; it is saved if the block ends well. Another Guise waits its turn."""
    lock = filelock.FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire()
    except OSError as error:
        raise unwritable(path, error) from error
    try:
        registry = read_registry(path, key)
        before, revision = registry.ids, registry.revision
        yield registry
        if registry.revision == revision and not (before and before.items() <= registry.ids.items()):
            registry.revision = new_revision()
        records = [
            {**vars(record), "template": base64.b64encode(record.template.astype("<f2").tobytes()).decode()}
            for record in registry.records
        ]
        key.seal(path, _KIND, json.dumps({**vars(registry), "records": records}).encode())
    finally:
        lock.release()


def registry_to_change(key_file: Path) -> contextlib.AbstractContextManager[Registry]:
    """`open_registry`, for a key's own."""
    key = load_key(key_file)
    return open_registry(find_registry(key_file, key), key)


def delete_registry(path: Path) -> None:
    """Remove the file. This needs no key."""
    if kind_of(path) not in (None, Kind.REGISTRY):
        raise OutputError(f"{path}: is not a registry, so it was not deleted")
    try:
        path.unlink()
    except OSError as error:
        raise OutputError(f"{path}: cannot be deleted ({cause_of(error)})") from error
