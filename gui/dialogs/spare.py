"""Confirming who is to stay recognisable."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtWidgets import QHBoxLayout, QLabel, QWidget

from gui.dialogs.base import Dialog
from gui.dialogs.gallery import Gallery, portrait
from gui.labels import plain_label
from gui.state.picture import Edit, Picture
from gui.state.wording import count


@dataclass(frozen=True)
class Candidate:
    """Only those that are `sure`, or spared already, start out ticked."""

    picture: Picture
    edit: Edit
    similarity: float
    sure: bool


class SpareDialog(Dialog):
    def __init__(self, parent: QWidget, reference: bytes, candidates: Sequence[Candidate]) -> None:
        super().__init__(parent, "Spare this person")
        self.resize(780, 560)
        self._candidates = candidates
        face = QLabel()
        face.setAccessibleName("The person to spare")
        face.setPixmap(portrait(reference, 88))
        text = (
            "Ticked faces will be left recognisable. A recogniser makes mistakes, so look at every one; "
            "a click changes its tick. Less certain faces come last, and are altered unless you tick them."
        )
        top = QHBoxLayout()
        top.setSpacing(14)
        top.addWidget(face)
        top.addWidget(plain_label(text, wrap=True), 1)
        self.gallery = Gallery("Faces that resemble this person")
        for each in candidates:
            image = each.picture.facts[each.edit.face].portrait
            tip = f"{each.picture.relative}\nSimilarity {each.similarity:.2f}"
            item = self.gallery.add(image, each.picture.path.name, tip)
            item.setSelected(each.sure or each.edit.recipe.action == "spare")
        self.gallery.itemSelectionChanged.connect(self._count)
        self.column.addLayout(top)
        self.column.addWidget(self.gallery, 1)
        self.go = self.finish("Spare")
        self._count()

    @property
    def chosen(self) -> list[tuple[Picture, Edit]]:
        return [(self._candidates[row].picture, self._candidates[row].edit) for row in self.gallery.rows]

    def _count(self) -> None:
        self.go.setText(f"Spare {count(len(self.chosen), 'face')}")
        self.go.setEnabled(bool(self.chosen))
