"""A copy of unsaved work that outlives a crash."""

import secrets
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from guise import OutputError
from guise.core.export.project_file import SUFFIX, save_project
from guise.gui.state.session import Session
from guise.gui.state.video import VideoSession

_DELAY = 10_000  # milliseconds from a change to its copy


def _lock(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # stale only once its process has gone
    return lock


class Autosave(QObject):
    """Each window has a file of its own, locked while it runs and removed when it closes properly."""

    def __init__(self, session: Session | VideoSession, folder: Path, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._revision = session.revision
        self.path = folder / f"unsaved-{secrets.token_hex(4)}{SUFFIX}"
        self._lock = _lock(self.path)
        self._timer = QTimer(self, singleShot=True, interval=_DELAY)
        self._timer.timeout.connect(self.save)
        session.changed.connect(self._follow)

    def abandoned(self) -> list[Path]:
        """The files of windows that ended abruptly, newest first."""
        files = [path for path in self.path.parent.glob(f"unsaved-*{SUFFIX}") if _lock(path).tryLock(0)]
        return sorted(files, key=lambda path: -path.stat().st_mtime)

    def save(self) -> bool:
        """Whether there is now a copy. A full disk must not interrupt the editing."""
        self._revision = self._session.revision
        project = self._session.to_project() if self._session.modified else None
        if not (project and (project.pictures or project.video)):  # it holds no pasted picture
            self.path.unlink(missing_ok=True)
            return False
        if not self._lock.isLocked():
            self._lock.tryLock(0)
        try:
            save_project(project, self.path)
        except OutputError:
            return False
        return True

    def discard(self) -> None:
        self._timer.stop()
        self.path.unlink(missing_ok=True)
        self._lock.unlock()

    def _follow(self) -> None:
        if self._revision != self._session.revision and not self._timer.isActive():
            self._timer.start()
