"""A key's file, and what it opens: the registry of pseudonyms, and recovery files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from guise.core.domain.errors import GuiseError, InputError, OutputError, UsageError
from guise.core.export import ledger
from guise.core.export.gate import OVERWRITE_HINT, Gate, among_exports, is_workplace, lies_in
from guise.core.export.inputs import PassedOver, names_a_folder, search
from guise.core.media.files.paths import digest_if_readable, typed_path
from guise.core.media.files.writing import write_bytes
from guise.core.media.photo.formats import format_for
from guise.core.media.photo.photo import encode_photo
from guise.core.recognition.matcher import Matcher
from guise.core.schemes import RECOVERY_SUFFIX, recovery_path, registry
from guise.core.schemes.corrections import Corrected as Corrected
from guise.core.schemes.corrections import Correction as Correction
from guise.core.schemes.corrections import correct
from guise.core.schemes.keys import load_key, new_key
from guise.core.schemes.recovery import restore
from guise.core.schemes.subject import Subject

_BEST = 100  # quality of a restored photo; WebP is lossless at this


@dataclass(frozen=True)
class Restored:
    """How many of `total` exports were restored. `warning` is about where the real faces now lie."""

    count: int
    total: int
    passed_over: Sequence[PassedOver]
    warning: str


class KeyFile:
    """Raises InputError for a file that is no key."""

    def __init__(self, path: Path) -> None:
        self.path, self._key = path, load_key(path)

    @classmethod
    def make(cls, path: Path) -> "KeyFile":
        new_key(path)
        return cls(path)

    @property
    def warning(self) -> str:
        """A sentence if it lies where it would be handed on."""
        return among_exports(self.path)

    @property
    def matcher(self) -> str:
        """The recogniser that filled its registry, or "auto" while that is empty."""
        return registry.matcher_for_key(self.path)

    def people(self) -> registry.Registry:
        return registry.registry_of(self.path)

    def correcting_people(self) -> AbstractContextManager[registry.Registry]:
        """The registry, which is saved if the block ends well."""
        return registry.registry_to_change(self.path)

    def correct_people(self, revision: str, corrections: Iterable[Correction]) -> Corrected | None:
        """Save what was tried on a `revision` of `people`. Faces that were added meanwhile stay."""
        return correct(self.path, corrections, revision)

    def set_apart(self, subjects: Sequence[Subject], matcher: Matcher) -> tuple[int, Corrected | None]:
        """Remember these faces as one new person's, and give the seed of their pseudonym."""
        ids = [person := registry.new_id()] * len(subjects)
        corrected = correct(self.path, [lambda people: people.identify(subjects, matcher, ids)])
        return self._key.pseudonym_seed(person), corrected

    def seeds_of(self, people: Iterable[str]) -> list[int]:
        """`Recipe.seed` for the pseudonym of each of these ids."""
        return [self._key.pseudonym_seed(person) for person in people]

    def check_export(self, export: Path) -> None:
        """Raise what `restore` would say of a wrong key or a changed file."""
        restore(export, self._key)

    def restore(
        self,
        source: Path,
        output: str,
        *,
        on_error: Callable[[GuiseError], object],
        recovery: Path | None = None,
        overwrite: bool = False,
        originals: Sequence[Path] = (),
    ) -> Restored:
        """Save an export, or a folder of them, with the real faces. `output` is as it was typed.

        No export is replaced, nor any of the `originals`.
        """
        if not output:
            raise UsageError("-o needs the name of a file or folder")
        if recovery and source.is_dir():
            raise UsageError("--recovery-file goes with one photo, not a folder")
        place = typed_path(output)
        folder = place if source.is_dir() or names_a_folder(output) else None
        named = None if folder else format_for(place)
        jobs, passed = _exports_in(source, folder) if folder else ({source: place}, [])
        recoveries = [recovery or recovery_path(export) for export in jobs]
        gate = Gate([*jobs, *originals], [*recoveries, self.path], overwrite=overwrite)
        if source.is_dir() and lies_in(place, source) and not is_workplace(source):
            raise UsageError(f"{place}: the real faces would lie among the exports; choose a folder outside")
        slots, count = gate.admit(list(jobs.values()), folder), 0
        for path in (slot.path for slot in slots if slot.seen and overwrite):
            if any(ledger.protected(each.entry) for each in ledger.of_output(digest_if_readable(path))):
                raise UsageError(f"{path}: is an export, whose name the real faces must not take")
        for export, slot, own in zip(jobs, slots, recoveries, strict=True):
            try:
                if slot.seen and not overwrite:
                    raise OutputError(f"{slot.path}: already exists{OVERWRITE_HINT}")
                photo = restore(export, self._key, own)
                content = encode_photo(photo, named or photo.format, quality=_BEST, keep_credits=True)
                write_bytes(slot, content, private=True)
                count += 1
            except GuiseError as error:
                on_error(error)
        return Restored(count, len(jobs), passed, among_exports(place) if count else "")


def delete_people(key_file: Path) -> Iterator[Path]:
    """Delete a key's registry, naming each file once it is gone. The key itself may be lost."""
    for path in registry.registry_files(key_file):
        registry.delete_registry(path)
        yield path


def _exports_in(source: Path, folder: Path) -> tuple[dict[Path, Path], list[PassedOver]]:
    """Each export's output in the folder. A recovery file whose export is missing makes a job that fails."""
    inputs, passed = search([source], skip=folder)
    jobs, others = {each.path: folder / each.relative for each in inputs}, []
    for each in passed:
        if each.path.suffix == RECOVERY_SUFFIX and each.reason != "hidden":
            export = each.path.with_suffix("")
            jobs.setdefault(export, folder / export.relative_to(source))
        else:
            others.append(each)
    if not jobs:
        raise InputError(f"{source}: holds no pictures")
    return jobs, others
