"""Guise's entry point: with no sub-command it opens the window."""

import runpy
import sys
from importlib.util import find_spec
from pathlib import Path

if __name__ == "__main__":
    if sys.version_info[:2] in ((3, 11), (3, 12)) and all(map(find_spec, ("mediapipe", "PySide6", "av"))):
        from guise.cli.main import start

        start()
    # This Python lacks Guise's packages, so do what `./run` does.
    runpy.run_path(str(Path(__file__).parent / "packaging" / "bootstrap.py"), run_name="__main__")
