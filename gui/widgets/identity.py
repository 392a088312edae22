"""The controls for who the face is."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from guise import Recipe
from guise.core.domain.recipe import COMPUTED, MAX_INTENSITY, UNPROTECTED, WITH_STRENGTH
from guise.gui.labels import plain_label, set_role
from guise.gui.parts import column, flat_button, row
from guise.gui.state.wording import IDENTITIES
from guise.gui.widgets.attribute import LABEL_WIDTH, value_label
from guise.gui.widgets.drop_down import DropDown
from guise.gui.widgets.slider import Slider


class IdentityControl(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.scheme = DropDown("Identity scheme", {name: title for name, (title, _) in IDENTITIES.items()})
        for index, (_, about) in enumerate(IDENTITIES.values()):
            self.scheme.setItemData(index, about, Qt.ItemDataRole.ToolTipRole)
        self.another = flat_button("Another face", "Draw a different new face (R)", role="link")
        six = "Pick one of six new faces that have passed the check (Shift+R)"
        self.choose = flat_button("Choose…", six, role="link")
        self.strength = Slider("Identity strength", 0, MAX_INTENSITY)
        self._value = value_label()
        self.note = plain_label(role="muted", wrap=True)
        heading, label = plain_label("Identity", "heading"), plain_label("Strength", "muted")
        label.setFixedWidth(LABEL_WIDTH)
        top = row(heading, self.another, self.choose, grows=heading, gap=2)
        strength = row(label, self.strength, self._value, grows=self.strength, gap=6)
        column(top, self.scheme, strength, self.note, on=self, gap=4)

    def show_recipe(self, recipe: Recipe) -> None:
        scheme, adjustable = recipe.identity, recipe.identity in WITH_STRENGTH
        self.scheme.show_value(scheme)
        self.another.setEnabled(scheme not in COMPUTED)
        self.choose.setEnabled(scheme not in COMPUTED)
        self.strength.setEnabled(adjustable)
        # The mark is where the face is itself.
        self.strength.show_value(recipe.identity_strength, mark={"scale": 1, "negate": None}.get(scheme, 0))
        self._value.setText(f"{recipe.identity_strength:.2f}" if adjustable else "")
        exposed = recipe.action == "alter" and recipe.recognisable_by_choice
        partial = exposed and scheme not in UNPROTECTED
        self.note.setText("Below 1 the person may be recognised." if partial else IDENTITIES[scheme][1])
        self.note.setVisible(exposed or scheme != Recipe.identity)  # the default needs its room more
        set_role(self.note, "danger" if exposed else "muted")
