"""Learning how people differ, from sets that hold several photos of each."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.linalg import eigh

from core.analysis.analysis import Gist, analyse
from core.arrays import Array, Pixels
from core.faces.face import Face
from core.faces.mesh import Region, fit_mesh
from core.media.photo import read_photo
from core.mmda.model import FaceModel
from core.mmda.people import DIMENSIONS, People
from training.face_sets import FaceSet

_PHOTOS_EACH = (3, 5)  # least and most
_SHAPE_SAY = 0.7  # beside the features' shading, in ordering the dimensions


def london_portraits(folder: Path, pattern: str = "*.jpg") -> Iterator[tuple[Pixels, Array]]:
    """The London set's photos with their meshes. It is framed alike throughout."""
    for path in sorted(folder.glob(pattern)):
        pixels = read_photo(path).pixels
        side = len(pixels)
        if (mesh := fit_mesh(pixels, Region(side / 2, side * 0.54, side * 0.7))) is not None:
            yield pixels, mesh


def _gist(pixels: Pixels, mesh: Array, model: FaceModel) -> Gist | None:
    study = analyse(pixels, Face((0, 0, pixels.shape[1], pixels.shape[0]), 1, mesh), model).study
    return study.gist if study is not None and study.gist.spectacles < 0.3 else None


def _repeats(faces: FaceSet, model: FaceModel) -> tuple[Array, Array]:
    """The parameters of a few photos without spectacles of each person who has enough, and whose they are."""
    parameters, people = [], []
    for number, name in enumerate(np.unique(faces.people)):
        rows = np.flatnonzero(faces.people == name)[: _PHOTOS_EACH[1]]
        for row in rows if len(rows) >= _PHOTOS_EACH[0] else ():
            if gist := _gist(read_photo(Path(faces.files[row])).pixels, faces.landmarks[row], model):
                parameters.append(gist.parameters)
                people.append(number)
    return np.array(parameters), np.array(people)


def fisher(parameters: Array, residual: slice, people: Array) -> People:
    """The directions in which `people` (N,) differ most against their own photos, beyond what attributes
    explain."""
    known = np.column_stack([parameters[:, : residual.start], np.ones(len(parameters))])
    expected = np.linalg.lstsq(known, parameters[:, residual], rcond=None)[0]
    rows = parameters[:, residual] - known @ expected
    _, person, counts = np.unique(people, return_inverse=True, return_counts=True)
    means = np.array([rows[person == number].mean(axis=0) for number in range(len(counts))])
    scatter = rows - means[person]
    within = scatter.T @ scatter / (len(rows) - len(counts))
    enough = counts >= _PHOTOS_EACH[0]
    between = np.cov(means[enough].T) - within * np.mean(1 / counts[enough])
    ratios, directions = (part[..., ::-1][..., :DIMENSIONS] for part in eigh(between, within))
    ratios = np.maximum(ratios, 0)
    reader = np.vstack([-expected[:-1], np.eye(len(within)), -expected[-1:]]) @ directions
    return People((within @ directions * np.sqrt(ratios)).T, reader / np.sqrt(ratios + 1))


def _blind_to(people: People, parameters: Array) -> People:
    """Ignore what sets these mean faces (m, n) apart: it is their cameras. Reversed, sharpness becomes
    smudges."""
    cameras = np.linalg.qr(people.read(parameters).T)[0]
    return People(people.variety, people.reader - people.reader @ cameras @ cameras.T)


def _most_visible_first(people: People, model: FaceModel) -> People:
    changes = model.space.displace(np.pad(people.variety, ((0, 0), (model.space.residual.start, 0))))
    faces = [model.basis.encoding.decode(change) for change in changes]
    shading = np.array([(face.texture[..., 0] * model.basis.zones.features).ravel() for face in faces])
    shape = np.array([face.shape[:, :2].ravel() for face in faces])
    both = np.hstack([shading / np.linalg.norm(shading), _SHAPE_SAY * shape / np.linalg.norm(shape)])
    turn = np.linalg.eigh(both @ both.T)[1][:, ::-1]
    return People(turn.T @ people.variety, people.reader @ turn)


def fit_people(model: FaceModel, faces: FaceSet, london: Path) -> People:
    """From the press photos `faces`, made blind to how FairFace and a studio differ from them."""
    parameters, people = _repeats(faces, model)
    print(f"{len(people)} photos of {len(set(people))} people for new identities")
    gists = (_gist(pixels, mesh, model) for pixels, mesh in london_portraits(london))
    studio = np.mean([gist.parameters for gist in gists if gist], axis=0)
    fitted = _blind_to(fisher(parameters, model.space.residual, people), np.array([studio, 0 * studio]))
    return _most_visible_first(fitted, model)
