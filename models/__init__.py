"""The trained models that come with Guise, and their cards."""

from pathlib import Path

FOLDER = Path(__file__).parent
