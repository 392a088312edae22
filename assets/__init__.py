"""The icon, the style sheet, the sample picture and the built-in presets."""

from pathlib import Path

FOLDER = Path(__file__).parent
