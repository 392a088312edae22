"""The people that a key knows, to correct or delete."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from guise.core.export.report import counted
from guise.core.schemes.registry import Record, Registry, new_id
from guise.gui.dialogs import ask
from guise.gui.dialogs.base import Dialog
from guise.gui.dialogs.gallery import Cell, Gallery, portrait
from guise.gui.parts import SPRING, button, named, row
from guise.keys import Correction


class RegistryDialog(Dialog):
    """Tries the `corrections` on `registry`; the caller saves them if the dialog is accepted.

    `portraits` are those of the open pictures, by file and face number: a registry holds no pixels.
    """

    def __init__(
        self, parent: QWidget, registry: Registry, portraits: Mapping[tuple[str, int], bytes]
    ) -> None:
        lead = "Each person has one new face. Select several to merge them, or tick faces to split them off."
        super().__init__(parent, "Pseudonym registry", lead)
        self.resize(820, 540)
        self._registry, self._portraits = registry, portraits
        self._records: list[Record] = []
        self.corrections: list[Correction] = []
        self.delete_all = False
        self.people = named(QListWidget(), "People")
        self.people.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.people.setIconSize(QSize(40, 40))
        self.people.setFixedWidth(240)
        self.people.itemSelectionChanged.connect(self._show_faces)
        self.faces = Gallery("Faces of the selected people")
        self.faces.selectionModel().selectionChanged.connect(self._enable)
        self.merge = button("Same person", "Give the selected people the first one's face", self._merge)
        self.split = button("Someone else", "Give the ticked faces a new person's face", self._split)
        self.forget = button("Forget", "Remove all trace of the selected people", self._forget)
        self.delete = button("Delete the registry…", "Forget everyone; the key stays", self._delete)
        lists = row(self.people, self.faces, grows=self.faces)
        self.add_parts(lists, row(self.merge, self.split, self.forget, SPRING, self.delete), grows=lists)
        self.finish("Save")
        self._show_people()

    @property
    def _selected(self) -> list[str]:
        return [item.data(Qt.ItemDataRole.UserRole) for item in self.people.selectedItems()]

    def _portrait(self, records: Sequence[Record]) -> bytes | None:
        return next(
            filter(None, (self._portraits.get((each.picture, each.number)) for each in records)), None
        )

    def _show_people(self) -> None:
        self.people.clear()
        for person, records in sorted(self._registry.people.items(), key=lambda item: -len(item[1])):
            item = QListWidgetItem(f"{person}\n{counted(len(records), 'face')}", self.people)
            item.setData(Qt.ItemDataRole.UserRole, person)
            if jpeg := self._portrait(records):
                item.setIcon(portrait(jpeg, 40))
        self.people.setCurrentRow(0)
        self._show_faces()

    def _show_faces(self) -> None:
        people = self._registry.people
        self._records = [record for person in self._selected for record in people.get(person, ())]
        cells = [
            Cell(self._portrait([each]), Path(each.picture).name, f"{each.picture}, face {each.number}")
            for each in self._records
        ]
        self.faces.show_rows(cells, [])
        self._enable()

    def _enable(self) -> None:
        self.merge.setEnabled(len(self._selected) > 1)
        self.split.setEnabled(bool(self.faces.ticked))
        self.forget.setEnabled(bool(self._selected))
        self.delete.setEnabled(bool(self._registry.records))

    def _correct(self, *corrections: Correction) -> None:
        for correct in corrections:
            correct(self._registry)
        self.corrections += corrections
        self._show_people()

    def _merge(self) -> None:
        first, *others = self._selected
        self._correct(*(partial(Registry.merge, person=other, into=first) for other in others))

    def _split(self) -> None:
        serials, person = [self._records[number].serial for number in self.faces.ticked], new_id()
        self._correct(lambda registry: registry.rename(registry.move(serials), person))

    def _forget(self) -> None:
        self._correct(*(partial(Registry.forget, person=person) for person in self._selected))

    def _delete(self) -> None:
        text = "Everyone will get an unrelated face the next time they are seen. This cannot be undone."
        if ask.choose(self, text, "Delete"):
            self.delete_all = True
            self.accept()
