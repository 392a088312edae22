"""The labelled photo sets that the recogniser and PFRNet learn from, with each photo's five points."""

import argparse
import csv
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from guise.core.detection.mesh import Region, fit_mesh
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import keypoints_of

# Each set is cropped alike throughout, so no detector is needed: the face's centre as shares of width and
# height, and the mesh region's side as a share of the height (medians of refitted regions).
_REGIONS = {"lfw": (0.5, 0.543, 0.935), "cfp": (0.5, 0.48, 1.24), "fairface": (0.49, 0.49, 1.38)}
_VALIDATION_ONE_IN = 5  # of the lfw `train` people who are not in cfp


@dataclass(frozen=True)
class FaceSet:
    """One row for each photo. `splits` holds train, validation or test, and no person is in two of them."""

    files: Array
    people: Array
    genders: Array
    splits: Array
    keypoints: Array
    landmarks: Array

    def __len__(self) -> int:
        return len(self.files)

    def where(self, rows: Array) -> "FaceSet":
        return FaceSet(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: "FaceSet") -> "FaceSet":
        return FaceSet(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def split(self, name: str) -> "FaceSet":
        return self.where(self.splits == name)

    def faces(self) -> Iterator[tuple[Pixels, Array]]:
        return ((_read(file), points) for file, points in zip(self.files, self.keypoints, strict=True))


def load_face_set(data: Path, name: str, cache: Path) -> FaceSet:
    """The photos of `data/name` (lfw, cfp or fairface) in which the mesh finds a face."""
    rows = [row for row in rows_of(data / name / "labels.csv") if row.get("view") != "profile"]
    files = np.array([str(data / name / row["file"]) for row in rows])
    in_cfp = {row["lfw_person"] for row in rows_of(data / "cfp" / "labels.csv")}
    people = [row.get("lfw_person") or row.get("person") or row["file"] for row in rows]
    splits = [row.get("split", "train") for row in rows]
    for index, person in enumerate(people):
        free = name == "lfw" and splits[index] == "train" and person not in in_cfp
        if free and zlib.crc32(person.encode()) % _VALIDATION_ONE_IN == 0:
            splits[index] = "validation"
    stored = cache / f"{name}-landmarks.npy"
    if not stored.exists():
        cache.mkdir(parents=True, exist_ok=True)
        np.save(stored, np.array([_landmarks(_read(file), name) for file in files], np.float32))
    meshes = np.load(stored)
    keypoints = np.array([keypoints_of(mesh) for mesh in meshes])
    genders = np.array([row.get("gender", "").lower() for row in rows])
    whole = FaceSet(files, np.array(people), genders, np.array(splits), keypoints, meshes)
    return whole.where(np.isfinite(keypoints).all(axis=(1, 2)))


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _read(file: str) -> Pixels:
    with Image.open(file) as image:
        return np.asarray(image.convert("RGB"))


def _landmarks(pixels: Pixels, name: str) -> Array:
    height, width = pixels.shape[:2]
    x, y, side = _REGIONS[name]
    found = fit_mesh(pixels, Region(x * width, y * height, side * height), passes=1)
    return np.full((478, 3), np.nan) if found is None else found


def data_parser(description: str | None) -> argparse.ArgumentParser:
    """The options of every script that reads these sets."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="holds lfw/ and cfp/")
    parser.add_argument("--cache", type=Path, default=Path(".cache"), help="for landmarks and templates")
    return parser
