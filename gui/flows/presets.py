"""The menu of presets."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QInputDialog, QMenu

from guise import UsageError
from guise.core.export import presets
from guise.gui.dialogs import ask
from guise.gui.flows.context import Context
from guise.gui.flows.controls import Controls
from guise.gui.labels import plain_menu_text


def fill_menu(menu: QMenu, context: Context, controls: Controls) -> None:
    """Called as the menu opens, so that presets saved elsewhere are there."""
    menu.clear()
    for name, path in presets.available().items():
        label = plain_menu_text(name[0].upper() + name[1:].replace("-", " "))
        menu.addAction(label, partial(context.guarded, _apply, context, controls, path))
    menu.addSeparator()
    menu.addAction("&Save these settings…", partial(context.guarded, _save, context, controls))


def _apply(context: Context, controls: Controls, path: Path) -> None:
    recipe = presets.load_preset(path)
    context.model().check(recipe)
    controls.apply_preset("preset", recipe)


def _save(context: Context, controls: Controls) -> None:
    if controls.recipe.action == "spare":
        raise UsageError("A spared face has no settings to save.")
    name, given = QInputDialog.getText(context.window, "Save preset", "Name")
    if given:
        path = presets.user_path(name)
        if not path.exists() or ask.choose(
            context.window, f"There is a preset called {path.stem}.", "Replace"
        ):
            presets.save_preset(controls.recipe, path)
            context.say(f"Saved the preset {path.stem}")
