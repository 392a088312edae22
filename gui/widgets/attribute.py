"""The sliders for one of gender, race and age."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLabel, QMenu, QToolButton, QWidget

from guise import Target
from guise.core.domain.recipe import DEFAULT_INTENSITY, MAX_INTENSITY, RANDOM
from guise.gui.labels import plain_label, plain_menu_text, plain_tooltip
from guise.gui.parts import flat_button, named, row
from guise.gui.state import axes
from guise.gui.widgets.slider import Slider

LABEL_WIDTH = 78  # pixels; lines the sliders up from one section to the next
VALUE_WIDTH = 34  # pixels


def value_label() -> QLabel:
    label = plain_label(role="muted")
    label.setMinimumWidth(VALUE_WIDTH)
    label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return label


class AttributeControl(QWidget):
    """A heading with a menu of whole states. While the attribute is kept, sliders show its reading."""

    changed = Signal(object)  # Target | None

    def __init__(self, attribute: str, classes: Sequence[str]) -> None:
        super().__init__()
        self.title = f"Apparent {attribute}"
        self.classes = tuple(classes)
        self._target: Target | None = None
        self._reading: axes.Shares = {}
        self.state = named(flat_button(role="value"), f"{self.title}: choose")
        self.state.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.state.setMenu(self._menu())
        heading = plain_label(self.title, "heading")
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(2)
        self._grid.setColumnStretch(1, 1)
        self._grid.addLayout(row(heading, self.state, grows=heading), 0, 0, 1, 3)

    def show_target(self, target: Target | None, reading: axes.Shares) -> None:
        self._target, self._reading = target, reading
        self.state.setText(plain_menu_text(self._described))
        own = f"This face reads as {axes.describe_reading(reading)}. " if reading else ""
        self.setToolTip(plain_tooltip(f"{own}A statistic of appearance, not a fact about the person."))
        self.state.setAccessibleDescription(f"{axes.describe(target)}. {own}")
        self._show()

    def _show(self) -> None:
        raise NotImplementedError

    @property
    def _described(self) -> str:
        return axes.describe(self._target)

    @property
    def _shares(self) -> axes.Shares:
        return self._reading if self._target is None else axes.shares_of(self._target)

    @property
    def _intensity(self) -> float:
        return self._target.intensity if self._target and self._target.intensity else DEFAULT_INTENSITY

    def _menu(self) -> QMenu:
        menu = QMenu(self)
        menu.addAction("Keep", lambda: self.changed.emit(None))
        menu.addSeparator()
        for name in self.classes:
            menu.addAction(plain_menu_text(axes.class_name(name)), partial(self._choose, name))
        menu.addSeparator()
        menu.addAction("Neutral", lambda: self.changed.emit(Target()))
        menu.addAction("Random", partial(self._choose, RANDOM))
        return menu

    def _choose(self, name: str) -> None:
        self.changed.emit(Target((name,), self._intensity))

    def _add_row(self, label: str, slider: Slider, end: QLabel) -> tuple[QWidget, ...]:
        line, start = self._grid.rowCount(), plain_label(label, "muted")
        start.setFixedWidth(LABEL_WIDTH)
        for column, widget in enumerate((start, slider, end)):
            self._grid.addWidget(widget, line, column)
        return start, slider, end

    def _add_axis(self, slider: Slider, names: Sequence[str]) -> None:
        """A slider at full width, with its classes named beneath."""
        line, scale = self._grid.rowCount(), row()
        for index, name in enumerate(names):
            label = plain_label(axes.class_name(name), "muted")
            middle = Qt.AlignmentFlag.AlignRight if index == len(names) - 1 else Qt.AlignmentFlag.AlignHCenter
            label.setAlignment(middle if index else Qt.AlignmentFlag.AlignLeft)
            scale.addWidget(label, 1)
        self._grid.addWidget(slider, line, 0, 1, 3)
        self._grid.addLayout(scale, line + 1, 0, 1, 3)


class LeanControl(AttributeControl):
    """Two opposite classes on one slider, with neutral in the middle."""

    def __init__(self, attribute: str, classes: Sequence[str]) -> None:
        super().__init__(attribute, classes)
        self.slider = Slider(self.title, -MAX_INTENSITY, MAX_INTENSITY)
        self.slider.moved.connect(lambda lean: self.changed.emit(axes.lean_target(lean, self.classes)))
        self._add_axis(self.slider, (classes[0], "neutral", classes[1]))

    @property
    def _described(self) -> str:
        """With the intensity, for which it has no slider."""
        target, words = self._target, super()._described
        one = target and target.intensity and len(target.classes) == 1 and target.classes[0] in self.classes
        return f"{words} {self._intensity:.1f}" if one else words

    def _show(self) -> None:
        own = axes.lean_of(self._reading, self.classes)
        lean = (
            own if self._target is None else axes.lean_of(self._shares, self.classes, self._target.intensity)
        )
        self.slider.show_value(lean, mark=own if self._reading else None, active=self._target is not None)


class _WithIntensity(AttributeControl):
    def _add_intensity(self) -> None:
        self.intensity = Slider(f"{self.title}: intensity", 0, MAX_INTENSITY)
        self.intensity.moved.connect(lambda value: self.changed.emit(axes.mix_target(self._shares, value)))
        self._intensity_value = value_label()
        self._intensity_row = self._add_row("Intensity", self.intensity, self._intensity_value)

    def _show(self) -> None:
        for widget in self._intensity_row:
            widget.setVisible(self._target is not None)
        if self._target is not None:
            self.intensity.show_value(self._target.intensity)
            self._intensity_value.setText(f"{self._target.intensity:.1f}")


class OrderedControl(_WithIntensity):
    """Classes in a row, such as ages."""

    def __init__(self, attribute: str, classes: Sequence[str]) -> None:
        super().__init__(attribute, classes)
        self.slider = Slider(self.title, 0, 1)
        self.slider.moved.connect(self._move)
        self._add_axis(self.slider, classes)
        self._add_intensity()

    def _move(self, position: float) -> None:
        self.changed.emit(axes.mix_target(axes.shares_at(position, self.classes), self._intensity))

    def _show(self) -> None:
        super()._show()
        own = axes.position_of(self._reading, self.classes) if self._reading else None
        position = axes.position_of(self._shares, self.classes)
        self.slider.show_value(position, mark=own, active=self._target is not None)


class MixControl(_WithIntensity):
    """A share for each class; raising one lowers the others."""

    def __init__(self, attribute: str, classes: Sequence[str]) -> None:
        super().__init__(attribute, classes)
        self.sliders = {name: Slider(f"{self.title}: {axes.class_name(name)}", 0, 1) for name in classes}
        self._values = {name: value_label() for name in classes}
        for name, slider in self.sliders.items():
            slider.moved.connect(partial(self._move, name))
            self._add_row(axes.class_name(name), slider, self._values[name])
        self._add_intensity()

    def _move(self, name: str, share: float) -> None:
        shares = axes.with_share(self._shares, self.classes, name, share)
        self.changed.emit(axes.mix_target(shares, self._intensity))

    def _show(self) -> None:
        super()._show()
        for name, slider in self.sliders.items():
            share = self._shares.get(name, 0.0)
            slider.show_value(share, mark=self._reading.get(name), active=self._target is not None)
            self._values[name].setText(f"{share:.0%}" if self._shares.keys() & self.classes else "")


def control_for(attribute: str, classes: Sequence[str]) -> AttributeControl:
    """The control that suits the classes, which in a user's own model can be any."""
    if attribute == "age" and set(classes) <= set(axes.AGES):
        return OrderedControl(attribute, sorted(classes, key=axes.AGES.index))
    if attribute == "gender" and len(classes) == 2:
        return LeanControl(attribute, classes)
    return MixControl(attribute, classes)
