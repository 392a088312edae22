"""The PFRNet variants that come with Guise. Importing this does not import torch."""

import os
from pathlib import Path

from guise.core.media.files.paths import typed_path
from guise.core.model_files import shipped

VARIANTS = ("hardened", "paper")
DEFAULT_VARIANT = VARIANTS[0]


def variant_file(variant: str) -> str:
    return f"pfrnet-{variant}.safetensors"


def suppressor_path(choice: str | os.PathLike[str]) -> Path:
    """A built-in variant's file, or else the path itself."""
    if isinstance(choice, str) and choice.lower() in VARIANTS:
        return shipped(variant_file(choice.lower()))
    return typed_path(choice)
