"""The paper's semantic faces: what each direction of the model looks like."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from guise.core.domain.arrays import Pixels
from guise.gui.dialogs.base import Dialog
from guise.gui.images import to_qimage
from guise.gui.labels import plain_label
from guise.gui.state.axes import class_name

_COLUMNS = 7
_WIDTH = 132  # pixels


class SemanticDialog(Dialog):
    def __init__(self, parent: QWidget, faces: Sequence[tuple[str, Pixels]]) -> None:
        lead = (
            "The model's mean face, each apparent gender, race and age on its own, and the main ways in "
            "which identity varies. They are averages of how photos were labelled, and define nobody."
        )
        super().__init__(parent, "Semantic faces", lead)
        grid = QGridLayout()
        for index, (name, pixels) in enumerate(faces):
            row, column = divmod(index, _COLUMNS)
            image = to_qimage(pixels).scaledToWidth(_WIDTH, Qt.TransformationMode.SmoothTransformation)
            picture = QLabel()
            picture.setPixmap(QPixmap.fromImage(image))
            picture.setAccessibleName(name)
            grid.addWidget(picture, 2 * row, column)
            grid.addWidget(
                plain_label(class_name(name), "muted"), 2 * row + 1, column, Qt.AlignmentFlag.AlignHCenter
            )
        self.column.addLayout(grid)
        self.finish("Close", cancel=False)
