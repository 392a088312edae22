"""What the window remembers between runs, and where it keeps its own files."""

from pathlib import Path

from PySide6.QtCore import QSettings

_RECENT = 8  # entries


class Preferences:
    """Settings, recovery files and the log all lie in `folder`, which only its owner can read."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder
        self._settings = QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat)

    def get(self, name: str, default: str = "") -> str:
        return str(self._settings.value(name, default))

    def choice(self, name: str, allowed: tuple[str, ...]) -> str:
        """A stored value that is still one of `allowed`, or else the first."""
        value = self.get(name)
        return value if value in allowed else allowed[0]

    def set(self, name: str, value: object) -> None:
        self._settings.setValue(name, str(value))

    @property
    def recent(self) -> list[Path]:
        return [Path(name) for index in range(_RECENT) if (name := self.get(f"recent/{index}"))]

    def remember(self, path: Path) -> None:
        paths = [path, *(other for other in self.recent if other != path)]
        for index, each in enumerate(paths[:_RECENT]):
            self.set(f"recent/{index}", each)

    def forget_recent(self) -> None:
        self._settings.remove("recent")
        self._settings.remove("folders")
