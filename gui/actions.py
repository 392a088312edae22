"""Every command of the window: its name, shortcut and tooltip, and its place in the menus."""

from collections.abc import Mapping

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QWidget

from guise.gui.icons import icon

Key = QKeySequence.StandardKey


class Choice(QMenu):
    """A sub-menu of which one entry is ticked."""

    chosen = Signal(str)

    def __init__(self, title: str, labels: Mapping[str, str], parent: QWidget) -> None:
        super().__init__(title, parent)
        group = QActionGroup(self)
        self.entries = {value: self.addAction(label) for value, label in labels.items()}
        for value, action in self.entries.items():
            action.setCheckable(True)
            action.setActionGroup(group)
            action.triggered.connect(lambda _=False, value=value: self.chosen.emit(value))

    def show_value(self, value: str) -> None:
        self.entries[value].setChecked(True)


class Actions(QObject):
    """The actions do nothing until the window connects them."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        new = self.new
        self.open = new("&Open…", "Open photos, a video or a project", Key.Open, picture="open")
        self.open_folder = new("Open &folder…", "Open every photo in a folder", "Ctrl+Shift+O")
        self.sample = new("Open the sa&mple", "NASA's public-domain portrait of Eileen Collins")
        self.camera = new("&Webcam", "Alter a camera's picture live", "Ctrl+K", picture="camera")
        self.recent = QMenu("Open &recent", window)
        self.recover = new(
            "Recover &unsaved work", "Reopen what was open when Guise last stopped unexpectedly"
        )
        self.save = new("&Save project", "Save the edits, without any pixels", Key.Save)
        self.save_as = new("Save project &as…", "Save the edits under another name", "Ctrl+Shift+S")
        self.export = new("&Export…", "Save the altered picture", "Ctrl+E")
        self.export_all = new(
            "Export a&ll…", "Save every open picture, altered, into a folder", "Ctrl+Shift+E"
        )
        self.restore = new("Res&tore a reversible export…", "Put the original faces back, with the key")
        self.close = new("&Close", "Close this picture or video", Key.Close, picture="close")
        self.close_all = new("Close all", "Close every picture", "Ctrl+Shift+W")
        self.clear_cache = new(
            "Clear v&ideo analyses", "Delete the faces and small copies kept of videos that were opened"
        )
        self.video = QMenu("Vi&deo", window)
        self.quit = new("&Quit", "Leave Guise", "Ctrl+Q")

        self.undo = new("&Undo", "Undo", Key.Undo, picture="undo")
        self.redo = new("&Redo", "Redo", Key.Redo, picture="redo")
        self.paste = new("&Paste", "Open the picture or files on the clipboard", Key.Paste)
        self.another = new("&Another face", "Draw a different new face", "R")
        self.choose = new("&Choose a face", "Pick one of six new faces that have passed the check", "Shift+R")
        self.reset = new("R&eset", "Back to the default: identity replaced, all else kept", "Ctrl+R")
        self.presets = QMenu("Pre&sets", window)

        self.add_face = new("&Add a missed face", "Drag a box around a missed face", "B", picture="add-face")
        self.add_face.setIconText("Add face")
        self.tools = {
            "face": self.add_face,
            "box": new(
                "Hide with a &box", "Hide a badge, a plate or a screen under a box", "M", picture="box"
            ),
            "ellipse": new(
                "Hide with an &ellipse", "Hide something under an ellipse", "E", picture="ellipse"
            ),
            "brush": new("Hide with a br&ush", "Paint over a tattoo, or anything else", "P", picture="brush"),
        }
        self.confirm = new("&Is a face", "Confirm this detection, or bring a dismissed one back", "Y")
        self.dismiss = new(
            "&Not a face", "Dismiss this detection, or delete this region", Key.Delete, "Backspace"
        )
        self.adult = new("Alter all the same", "Give this face a new one, though it looks like a child's")
        self.figures = new("Figures", "What the recogniser measured, and how far to trust it")
        self.next_face = new("Next &face", "Select the next face", "]")
        self.previous_face = new("Previous fa&ce", "Select the previous face", "[")
        self.review = new("Next that needs a &look", "Go to the next picture that needs a look", "N")
        self.cover = new("Co&ver this face", "Cover this face, or stop doing so", "H")
        self.spare = new("&Spare this face", "Leave this face recognisable, or stop doing so", "S")
        self.spare_person = new(
            "Spare this &person everywhere…", "Find this person in every picture", "Shift+S"
        )
        self.spare_person.setIconText("Spare everywhere…")
        self.spare_photo = new(
            "Spare from a p&hoto…", "Find the person in a reference photo in every picture"
        )
        self.proportions = new(
            "Set pr&oportions (t-closeness)…", "Give the open pictures a mix that you choose"
        )
        self.people = new("Pseudonym re&gistry…", "Correct or delete the people that a key knows")

        self.page = Choice(
            "&Show", {"pictures": "P&ictures", "people": "&People", "review": "&Review"}, window
        )
        for action, keys in zip(self.page.entries.values(), ("G", "W", "D"), strict=True):
            action.setShortcut(keys)
        views = {"pair": "&Before and after", "split": "&Split", "result": "&After only"}
        self.view = Choice("&Compare", views, window)
        for number, action in enumerate(self.view.entries.values(), 1):
            action.setShortcut(f"Ctrl+{number}")
        self.zoom_in = new("Zoom &in", "Zoom in", Key.ZoomIn, "Ctrl+=", picture="zoom-in")
        self.zoom_out = new("Zoom &out", "Zoom out", Key.ZoomOut, picture="zoom-out")
        self.fit = new("&Fit", "Show the whole picture", "Ctrl+0", picture="fit")
        self.zoom_face = new("&Zoom to face", "Zoom to the selected face", "Z")
        self.next_picture = new("&Next picture", "Show the next picture", "PgDown", "Ctrl+Right")
        self.previous_picture = new("&Previous picture", "Show the previous picture", "PgUp", "Ctrl+Left")
        self.outlines = new("Face o&utlines", "Outline the faces that were found", "O")
        self.landmarks = new("&Landmarks", "Show the points from which each face is measured", "L")
        self.side_panel = new("Si&de panel", "Show the faces and what a recogniser gets", "F9")
        self.semantic = new("Se&mantic faces…", "Show what the model takes each class to look like")
        self.theme = Choice("&Theme", {"system": "&System", "light": "&Light", "dark": "&Dark"}, window)

        self.load_model = new("&Load a face model…", "Use a model from guise train mmda")
        self.shipped_model = new("Use the &built-in face model", "Go back to the model that comes with Guise")
        self.download = new(
            "&Get YuNet and SFace", "Download a stronger detector and recogniser from huggingface.co"
        )
        self.matcher = Choice("&Recogniser", {"built-in": "&Built-in", "sface": "&SFace"}, window)
        devices = {
            "auto": "&Automatic",
            "cpu": "&CPU",
            "cuda": "&NVIDIA GPU (CUDA)",
            "mps": "Apple &GPU (MPS)",
        }
        self.device = Choice("&Device", devices, window)
        self.keys = new("&Keyboard and mouse", "List the shortcuts", Key.HelpContents)
        self.about = new("&About Guise", "Version and credits")

        for action in (*self.tools.values(), self.choose, self.outlines, self.landmarks, self.side_panel):
            action.setCheckable(True)
        for action in (self.dismiss, self.spare):  # a key that is held must not leave a row of faces in view
            action.setAutoRepeat(False)
        self.outlines.setChecked(True)
        self.side_panel.setChecked(True)

    def fill(self, bar: QMenuBar) -> None:
        menus: dict[str, list[list[QAction | QMenu]]] = {
            "&File": [
                [self.open, self.open_folder, self.recent, self.sample, self.camera, self.recover],
                [self.save, self.save_as],
                [self.export, self.export_all, self.restore],
                [self.close, self.close_all, self.clear_cache, self.quit],
            ],
            "&Edit": [
                [self.undo, self.redo],
                [self.paste],
                [self.another, self.choose, self.presets, self.reset],
            ],
            "F&aces": [
                [self.next_face, self.previous_face, self.review],
                [*self.tools.values(), self.confirm, self.dismiss],
                [self.cover, self.spare, self.spare_person, self.spare_photo],
                [self.proportions, self.people],
            ],
            "&View": [
                [*self.page.entries.values()],
                [self.view, self.zoom_in, self.zoom_out, self.fit, self.zoom_face],
                [self.next_picture, self.previous_picture],
                [self.outlines, self.landmarks, self.side_panel, self.semantic],
                [self.theme],
            ],
            "&Models": [[self.load_model, self.shipped_model], [self.download, self.matcher, self.device]],
            "&Help": [[self.keys, self.about]],
        }
        for title, groups in menus.items():
            if title == "&View":
                bar.addMenu(self.video)
            menu = bar.addMenu(title)
            menu.setToolTipsVisible(True)
            for group in groups:
                menu.addSeparator()  # Qt drops one that comes first
                for entry in group:
                    menu.addAction(entry.menuAction() if isinstance(entry, QMenu) else entry)

    def new(self, text: str, tip: str, *keys: str | QKeySequence.StandardKey, picture: str = "") -> QAction:
        action = QAction(text, self)
        action.setObjectName(action.iconText().rstrip("…"))  # the text itself may change
        bindings = (
            QKeySequence.keyBindings(key) if isinstance(key, Key) else [QKeySequence(key)] for key in keys
        )
        # A sequence that is given twice would be ambiguous to Qt, and do nothing.
        action.setShortcuts(list({each.toString(): each for group in bindings for each in group}.values()))
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{tip} ({shortcut})" if shortcut else tip)
        if picture:
            action.setIcon(icon(picture))
            action.setIconVisibleInMenu(False)
        return action
