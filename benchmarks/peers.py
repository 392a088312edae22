"""Running deface, the blur tool that Guise is compared with, from an environment of its own.

python -m venv DIR && DIR/bin/pip install deface==1.5.0 onnx onnxruntime
"""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from guise.core.domain.face import Box

BACKENDS = ("opencv", "onnxrt")
_THRESHOLD = 0.2  # deface's default
# deface has no option that lists its boxes, so its detector is called as its command calls it.
_LIST_BOXES = """
import json, sys
import imageio.v2
from deface.centerface import CenterFace
files, threshold = json.load(sys.stdin)
detector = CenterFace(backend="opencv")
print(json.dumps([detector(imageio.v2.imread(file), threshold)[0].tolist() for file in files]))
"""


def add_deface_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--deface", type=Path, metavar="DIR", help="an environment that holds deface 1.5.0")


def _program(environment: Path, name: str) -> str:
    return str(environment / ("Scripts" if os.name == "nt" else "bin") / name)


def deface_boxes(environment: Path, files: Sequence[Path]) -> list[list[Box]]:
    """The faces that deface would blur in each picture, with its default settings."""
    request = json.dumps([[str(file) for file in files], _THRESHOLD])
    command = [_program(environment, "python"), "-c", _LIST_BOXES]
    answer = subprocess.run(command, input=request, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [
        [(left, top, right - left, bottom - top) for left, top, right, bottom, _ in rows]
        for rows in json.loads(answer.splitlines()[-1])
    ]


def deface_output(file: Path) -> Path:
    """Where deface writes its result: beside the input. So give it copies."""
    return file.with_name(f"{file.stem}_anonymized{file.suffix}")


def run_deface(environment: Path, files: Sequence[Path], *options: str, backend: str = "opencv") -> float:
    """Run the deface command on photos or videos, and return the seconds that it took."""
    command = [_program(environment, "deface"), "--backend", backend, *options, *map(str, files)]
    start = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    seconds = time.perf_counter() - start
    if missing := [file for file in files if not deface_output(file).exists()]:
        raise RuntimeError(f"deface wrote nothing for {missing[0]}")
    return seconds
