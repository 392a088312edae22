"""Correcting a registry so that the correction can be taken back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from guise.core.domain.errors import OutputError
from guise.core.schemes.registry import Record, Registry, new_revision, registry_to_change

Correction = Callable[[Registry], object]


class _State(NamedTuple):
    revision: str
    ids: Mapping[int, str]  # by serial


@dataclass(frozen=True, eq=False)
class Corrected:
    """The ids that changed in a key's registry. `records` are the faces that it has only before or after."""

    key_file: Path
    before: _State
    after: _State
    records: Sequence[Record]

    def undo(self) -> None:
        self._go(self.after, self.before)

    def redo(self) -> None:
        self._go(self.before, self.after)

    def _go(self, old: _State, new: _State) -> None:
        """Faces that were added meanwhile stay."""
        with registry_to_change(self.key_file) as registry:
            _expect(registry, old.revision)
            gone = old.ids.keys() - new.ids.keys()
            faces = {each.serial: each for each in (*self.records, *registry.records)}
            registry.records = [
                replace(each, person=new.ids.get(serial, each.person))
                for serial, each in sorted(faces.items())
                if serial not in gone
            ]
            registry.revision = new.revision


def _expect(registry: Registry, revision: str) -> None:
    if registry.revision != revision:
        raise OutputError(
            "The registry was corrected elsewhere or deleted meanwhile, so it was left as it is."
        )


def correct(
    key_file: Path, corrections: Iterable[Correction], revision: str | None = None
) -> Corrected | None:
    """Save them, if the registry still has the `revision` that they were tried on. None for no change."""
    with registry_to_change(key_file) as registry:
        _expect(registry, earlier := registry.revision if revision is None else revision)
        old, faces = registry.ids, list(registry.records)
        for each in corrections:
            each(registry)
        if (new := registry.ids) == old:
            return None
        registry.revision = new_revision()
    before = _State(earlier, dict(old.items() - new.items()))
    after = _State(registry.revision, dict(new.items() - old.items()))
    return Corrected(key_file, before, after, [*set(faces).symmetric_difference(registry.records)])
