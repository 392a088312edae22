"""What the commands that train the attribute reader and the face parser share."""

import argparse
from pathlib import Path

import torch

_ROOT = Path(__file__).parents[1]


def start(description: str | None, filename: str) -> argparse.Namespace:
    """The command's options. Seeds torch."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "data", type=Path, help="the folder that holds fairface/, parsing/ and the other sets"
    )
    parser.add_argument("--output", type=Path, default=_ROOT / "models" / filename)
    parser.add_argument("--cache", type=Path, default=_ROOT / ".cache", help="for meshes and torch weights")
    parser.add_argument("--seconds", type=float, default=900, help="how long to train")
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # the tails of blur kernels would slow a CPU severalfold
    return options
