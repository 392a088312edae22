"""The commands that only a video file has, and their menu."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from guise.gui.actions import Actions


class FilmActions:
    """They do nothing until `FilmEditor` connects them."""

    def __init__(self, commands: Actions) -> None:
        new, self.menu = commands.new, commands.video
        self.play = new("&Play or pause", "Play or pause", "Space", picture="play")
        self.steps = {
            1: new("&Next frame", "Go one frame on", "Right"),
            -1: new("P&revious frame", "Go one frame back", "Left"),
        }
        self.leaps = {
            1: new("A second &on", "Go one second on", "Shift+Right"),
            -1: new("A second &back", "Go one second back", "Shift+Left"),
        }
        self.mark_in = new("Mark &in", "Start the marked part at this frame", "I")
        self.mark_out = new("Mark o&ut", "End the marked part at this frame", "O")
        self.mark_in.setIconText("In")
        self.mark_out.setIconText("Out")
        self.unmark = new("&Clear the marks", "Mark no part", "X")
        self.treat = {
            action: new(f"&{action.title()} this person", f"{action.title()} them in the marked part only")
            for action in ("alter", "cover", "spare")
        }
        self.disguise = new("Disguise the &voices", "Disguise every voice in the marked part", "V")
        self.confine = new("Keep only this part of the &mask", "Take the mask off the rest of the video")
        self.part = QMenu("In the mar&ked part", self.menu)
        self.part.menuAction().setIconText("Marked part")
        self.part.addActions([*self.treat.values(), self.disguise, self.confine])
        self.rename = new("Na&me…", "Give this person a name, which is in no export", "F2")
        self.merge = QMenu("Is t&he same person as", self.menu)
        self.split = new("Someone &else from here", "Give this track a lane of its own, from this frame on")
        self.same = new("It is &them", "Confirm that this track shows this person (or press Y)")
        groups: list[list[QAction]] = [
            [self.play, *self.steps.values(), *self.leaps.values()],
            [self.mark_in, self.mark_out, self.unmark, self.part.menuAction()],
            [self.rename, self.merge.menuAction(), self.split, self.same],
        ]
        for group in groups:
            self.menu.addSeparator()
            self.menu.addActions(group)
        self.all = [*(action for group in groups for action in group), *self.part.actions()]
