"""Getting pictures in: by dialog, drop, paste or the command line."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QMenu

from guise import InputError, UsageError
from guise.assets import FOLDER
from guise.core.export.project_file import load_project
from guise.core.export.report import counted
from guise.gui.dialogs import ask
from guise.gui.dialogs.progress import ProgressDialog
from guise.gui.flows import projects
from guise.gui.flows.context import Context
from guise.gui.images import to_pixels
from guise.gui.labels import plain_menu_text
from guise.gui.state.export_summary import about_passed_over
from guise.gui.state.picture import Picture
from guise.projects import is_project

SAMPLE = FOLDER / "sample.jpg"


def local_files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def can_open(data: QMimeData) -> bool:
    return bool(local_files(data)) or data.hasImage()


class Opener:
    """`show_video` is `VideoHost.show_file`, which with None lets pictures take a video's place."""

    def __init__(self, context: Context, show_video: Callable[..., None]) -> None:
        self._context, self._show_video = context, show_video

    def choose_files(self) -> None:
        self.open(self._context.chooser.files("open", "Open photos, a video or a project"))

    def choose_folder(self) -> None:
        if folder := self._context.chooser.folder("open", "Open a folder of photos"):
            self.open([folder])

    def fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in (recent := self._context.preferences.recent):
            menu.addAction(plain_menu_text(path.name), partial(self._context.guarded, self.open, [path]))
        menu.addSeparator()
        menu.addAction("&Clear this list", self._context.preferences.forget_recent).setEnabled(bool(recent))

    def paste(self) -> None:
        data = QApplication.clipboard().mimeData()
        if data is None or not can_open(data):
            raise InputError("The clipboard holds no picture and no file.")
        self.opening_of(data)()

    def opening_of(self, data: QMimeData) -> Callable[[], None]:
        """What opens the files or the picture in `data`, and still can once that has gone."""
        if files := local_files(data):
            return partial(self.open, files)
        return partial(self.open_image, QImage(data.imageData()))

    def open_image(self, image: QImage) -> None:
        if image.isNull():
            raise InputError("This picture cannot be read; save it as a file and open that.")
        session = self._context.session
        names = (Path(f"Pasted {number}.png") for number in count(1))
        name = next(name for name in names if all(picture.path != name for picture in session.opened))
        self._show_video(None)
        session.add([Picture(name, name, pasted=to_pixels(image))])

    def open_project(self, path: Path, *, recovered: bool = False) -> None:
        if load_project(path).video:  # a damaged one is refused before any question
            self._show_video(path, recovered=recovered)
        else:
            self._show_video(None)
            projects.open_project(self._context, path, recovered=recovered)

    def open(self, paths: Sequence[Path]) -> None:
        paths = [path.absolute() for path in paths]
        saved = [*filter(is_project, paths)]
        if len(saved) > 1:
            raise UsageError(f"These are {len(saved)} projects, and a window holds one; open one of them.")
        if saved:
            self.open_project(saved[0])
        if not (paths := [path for path in paths if path not in saved]):
            return
        dialog = ProgressDialog(self._context.window, "Looking for pictures")

        def search() -> tuple[list[Picture], list[Path], dict[Path, str]]:
            from guise.request import photos_and_videos

            photos, videos, passed = photos_and_videos(paths, dialog.cancel)
            pictures = [Picture(each.path, each.relative) for each in photos]
            return pictures, [each.path for each in videos], {each.path: each.reason for each in passed}

        photos, videos, passed = dialog.work(search)
        if not (photos or videos):
            raise InputError(f"{paths[0]}: holds no photo or video")
        if len(paths) == 1 and paths[0] != SAMPLE and paths[0].exists():
            self._context.preferences.remember(paths[0])
        self._show_video(None if photos else videos[0])
        if photos:
            self._context.loader.reread(photo.path for photo in photos)
            self._context.session.add(photos)
            self._context.session.passed_over |= passed | dict.fromkeys(videos, "a video")
        if passed:
            self._context.say(about_passed_over(passed))
        if left := len(videos) - (not photos):
            text = f"{counted(left, 'video')} not opened: the window takes videos one at a time."
            ask.tell(self._context.window, f"{text} The command guise alter takes a whole folder.")
