"""The PFRNet variants that come with Guise. Importing this does not import torch."""

from pathlib import Path

from guise.core import model_files as locate

VARIANTS = ("hardened", "paper")
DEFAULT_VARIANT = VARIANTS[0]
SHIPPED = (*VARIANTS, "hardened-1")
"""With earlier weights, which stay so that the z_ind that people stored from them can still be matched."""


def variant_file(variant: str) -> str:
    return f"pfrnet-{variant}.safetensors"


def suppressor_path(choice: str | Path) -> Path:
    """A built-in variant's file, or else the path itself."""
    if isinstance(choice, str) and choice.lower() in SHIPPED:
        return locate.shipped(variant_file(choice.lower()))
    return Path(choice)
