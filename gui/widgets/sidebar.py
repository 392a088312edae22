"""The controls of an edit. They show a recipe and say what the user set; they change nothing themselves."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QMenu, QScrollArea, QWidget

from guise import Recipe, Target
from guise.core.domain.recipe import ATTRIBUTES, COVERS
from guise.gui.labels import plain_label
from guise.gui.parts import SPRING, button, column, frame, row
from guise.gui.state.axes import Shares
from guise.gui.widgets.attribute import AttributeControl, control_for
from guise.gui.widgets.drop_down import DropDown
from guise.gui.widgets.identity import IdentityControl
from guise.gui.widgets.segments import Segments
from guise.gui.widgets.slider import Slider

_WIDTH_IN_LINES = 18  # so that the sidebar grows with the user's font
_SCOPES = {
    "face": ("Face", "Edit the selected face"),
    "person": ("Person", "Edit this person in every open picture"),
    "picture": ("Picture", "Edit every face in this picture, but not the spared"),
    "all": ("All", "Edit every face in every picture, but not the spared"),
}
_ACTIONS = {
    "alter": ("Alter", "Change the face with the sliders"),
    "cover": ("Cover", "Hide the face under a blur, pixels or a solid patch"),
    "spare": ("Spare", "Leave this face recognisable"),
}
_SPECTACLES = {
    "remove": ("Remove", "The new face wears no spectacles"),
    "keep": ("Keep", "The new face wears this person's spectacles, which may help to recognise them"),
}
_CHILDREN = {
    "cover": ("Cover", "A face that looks like a child's is covered: a new one would be an adult's"),
    "alter": ("Alter", "It gets a new face like any other"),
}
_AREAS = {"face": ("Face", "A cover hides the face"), "head": ("Head", "It also hides hair, ears and hat")}


def _row(title: str, *controls: QWidget) -> QWidget:
    widget, heading = QWidget(), plain_label(title, "heading")
    row(heading, *controls, on=widget, grows=heading)
    return widget


class Sidebar(QFrame):
    edited = Signal(str, object, bool)  # a name for undo, settings of a recipe, and whether by a slider
    released = Signal()

    def __init__(self, presets: QMenu) -> None:
        super().__init__()
        self.setFixedWidth(max(288, _WIDTH_IN_LINES * self.fontMetrics().height()))
        self.scope = Segments("Apply to", _SCOPES)
        self.action = Segments("Treatment", _ACTIONS)
        self.identity = IdentityControl()
        self.identity.strength.moved.connect(
            lambda value: self.edited.emit("identity strength", {"identity_strength": value}, True)
        )
        self.identity.strength.sliderReleased.connect(self.released)
        self.attributes: dict[str, AttributeControl] = {}
        how = "How a face is hidden when you cover it, or when it cannot be altered"
        self.cover = DropDown("Cover style", {style: style.title() for style in COVERS}, how)
        self.choices: dict[str, Segments | DropDown] = {
            "spectacles": Segments("Spectacles", _SPECTACLES),
            "children": Segments("Children", _CHILDREN),
            "cover": self.cover,
            "cover_area": Segments("Cover area", _AREAS),
        }
        for name, choice in self.choices.items():
            choice.chosen.connect(partial(self._choose, name))
        self.presets = button("Presets", "Apply a preset, or save these settings as one")
        self.presets.setMenu(presets)
        self.reset = button("Reset", "Back to the default: identity replaced, all else kept")
        self._reach, self._sliders, self._body = plain_label(role="muted"), QWidget(), QWidget()
        self._for_new_faces = [_row(name.title(), self.choices[name]) for name in ("spectacles", "children")]
        self._covers = _row("Covers", self.cover, self.choices["cover_area"])
        self._column = column(self.identity, on=self._sliders, margins=(0, 4, 0, 4), gap=10)
        self._lay_out()

    def _lay_out(self) -> None:
        top = column(_row("Apply to", self._reach), self.scope, margins=(14, 8, 14, 8), gap=6)
        body = self.action, self._sliders, *self._for_new_faces, self._covers
        column(*body, SPRING, on=self._body, margins=(14, 8, 14, 0), gap=5)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(self._body)
        bottom = row(self.presets, self.reset, margins=(14, 6, 14, 8), gap=8)
        column(top, frame("rule"), scroll, bottom, on=self, gap=0)

    @property
    def held(self) -> bool:
        """Whether the mouse has hold of a slider."""
        return any(slider.isSliderDown() for slider in self.findChildren(Slider))

    def set_classes(self, classes: Mapping[str, Sequence[str]]) -> None:
        """Build the sliders for a face model's classes."""
        for control in self.attributes.values():
            control.hide()
            control.deleteLater()
        self.attributes = {name: control_for(name, classes[name]) for name in ATTRIBUTES if classes.get(name)}
        last: QWidget = self.identity.strength
        for name, control in self.attributes.items():
            control.changed.connect(partial(self._set_target, name))
            self._column.addWidget(control)
            for widget in (control.state, *control.findChildren(Slider)):
                self.setTabOrder(last, widget)
                last = widget
                if isinstance(widget, Slider):
                    widget.sliderReleased.connect(self.released)

    def show_scope(
        self, scope: str, reach: str, *, can_spare: bool, fixed: bool = False, video: bool = False
    ) -> None:
        self.scope.setEnabled(not fixed)
        self.scope.show_value(scope)
        for name in ("face", "picture"):
            self.scope.buttons[name].setVisible(not video)
        self._reach.setText(reach)
        self.action.buttons["spare"].setEnabled(can_spare)

    def show_recipe(
        self,
        recipe: Recipe,
        reached: Sequence[Recipe],
        reading: Mapping[str, Shares],
        *,
        editable: bool,
        alterable: bool,
    ) -> None:
        """A choice is only shown as made if it holds for all the recipes that are `reached`."""
        for widget in (self._body, self.presets, self.reset):
            widget.setEnabled(editable)
        actions = {each.action for each in (recipe, *reached)}
        for widget in (self._sliders, *self._for_new_faces):
            widget.setVisible("alter" in actions)
        for widget in (self.action, self.choices["cover_area"]):
            widget.setVisible(True)
        self._covers.setVisible(actions != {"spare"})
        self._sliders.setEnabled(alterable)
        self.choices["spectacles"].setEnabled(alterable and recipe.identity != "keep")
        for name, choice in (self.choices | {"action": self.action}).items():
            value = getattr(recipe, name)
            choice.show_value(value if all(getattr(each, name) == value for each in reached) else None)
        self.identity.show_recipe(recipe)
        for name, control in self.attributes.items():
            control.show_target(getattr(recipe, name), reading.get(name, {}))

    def show_region(self, cover: str) -> None:
        """All that a region has is the style of its cover."""
        for widget in (self.action, self._sliders, *self._for_new_faces, self.choices["cover_area"]):
            widget.hide()
        self._covers.show()
        self._body.setEnabled(True)
        for widget in (self.presets, self.reset):
            widget.setEnabled(False)
        self.cover.show_value(cover)

    def _choose(self, name: str, value: str) -> None:
        self.edited.emit(name.replace("_", " "), {name: value}, False)

    def _set_target(self, name: str, target: Target | None) -> None:
        self.edited.emit(f"apparent {name}", {name: target}, target is not None)
