"""The PFRNet variants that come with Guise. Importing this does not import torch."""

from pathlib import Path

from guise.core import model_files as locate

VARIANTS = ("hardened", "paper")
DEFAULT_VARIANT = VARIANTS[0]


def variant_file(variant: str) -> str:
    return f"pfrnet-{variant}.safetensors"


def suppressor_path(choice: str | Path) -> Path:
    """A built-in variant's file, or else the path itself."""
    if isinstance(choice, str) and choice.lower() in VARIANTS:
        return locate.shipped(variant_file(choice.lower()))
    return Path(choice)
