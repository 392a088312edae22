"""Rebuilds models/face-model.safetensors: `python -m training.mmda`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression

from core.analysis.look import sharpness_of
from core.analysis.sample import Sample, take_sample
from core.analysis.vector import spectacle_odds, vector_of, visible_part
from core.analysis.visibility import frame_edges
from core.arrays import Array
from core.geometry.pose import Pose
from core.geometry.reference import HEIGHT, WIDTH, Reference
from core.geometry.topology import RIGID
from core.geometry.zones import blur, ramp, shrink
from core.mmda.encoding import Encoding
from core.mmda.fitting import fit_model
from core.mmda.model import Basis, FaceModel
from core.mmda.storage import save_model
from core.recipe import ATTRIBUTES
from training.face_sets import data_parser, load_face_set
from training.fairface import Portrait, load_portraits
from training.mmda_people import fit_people, london_portraits

GROUP = 8  # people in each stored mean, so that the model holds nobody's face
_WRINKLE_LAYERS = 4
_SIDE_LIGHTS, _LIT_FACES = 3, 1000
_SHAPE_MODES = 40


def fit_reference(meshes: Array) -> Reference:
    """The symmetric mean of the meshes (N, 478, 3), filling the canvas."""
    mean = meshes.mean(axis=0)
    frontal = np.array([Pose.between(mean[RIGID], mesh[RIGID]).remove(mesh) for mesh in meshes])
    # Lips that are barely parted: a wide gap would be filled, for closed mouths, by smearing the lips.
    gap = frontal[:, 14, 1] - frontal[:, 13, 1]
    mean = frontal[gap < np.quantile(gap, 0.65)].mean(axis=0)
    mean -= mean.mean(axis=0)
    flipped = mean * [-1, 1, 1]
    mirror = linear_sum_assignment(cdist(mean, flipped, "sqeuclidean"))[1]
    shape = (mean + flipped[mirror]) / 2
    shape *= (WIDTH - 10) / np.ptp(shape[:, 0])
    shape[:, :2] += (np.array([WIDTH, HEIGHT]) - 1 - shape[:, :2].min(axis=0) - shape[:, :2].max(axis=0)) / 2
    return Reference(shape, mirror)


def fit_spectacles(samples: list[Sample]) -> Array:
    """FairFace has no such label, so learn from the faces with the clearest and the faintest bridge and
    rims."""
    scores = []
    for sample in samples:
        lightness = blur(sample.appearance.texture[..., 0], 0.8)
        edges = np.gradient(lightness, axis=0)
        bridge = np.abs(edges[52:76, 74:86].mean(axis=1)).max()
        rims = min(np.abs(edges[76:98, left : left + 16].mean(axis=1)).max() for left in (34, 110))
        scores.append(bridge * rims / (lightness[30:160, 30:130].std() + 1e-3))
    features, score = (
        np.array([frame_edges(sample.appearance.texture) for sample in samples]),
        np.array(scores),
    )
    for bare, worn in ((0.55, 0.88), (0.68, 0.84)):  # the second round learns from the first one's verdicts
        low, high = np.quantile(score, [bare, worn])
        sure = (score < low) | (score > high)
        probe = LogisticRegression(C=0.03, fit_intercept=False, max_iter=500).fit(
            features[sure], score[sure] > high
        )
        score = probe.decision_function(features)
    return probe.coef_[0]


def fit_expressions(samples: list[Sample], vectors: Array, portraits: list[Portrait]) -> Array:
    """Regress on expression and the labels together, or "female" would learn "smiling"."""
    terms = np.array([sample.expression for sample in samples])
    names = [{(key, portrait.labels[key]) for key in ATTRIBUTES} for portrait in portraits]
    dummies = [[name in own for name in sorted(set().union(*names), key=str)] for own in names]
    return np.linalg.pinv(np.hstack([terms, dummies]))[: terms.shape[1]].astype(np.float32) @ vectors


def _band(sample: Sample, fine: float, coarse: float) -> Array:
    lightness = sample.appearance.texture[..., 0]
    return blur(lightness, fine) - blur(lightness, coarse)


def fit_wrinkles(samples: list[Sample], men: Array, basis: Basis) -> Array:
    """The fine lightness of the most lined of these faces, averaged in groups. Men's beards are left out."""
    zones = basis.zones
    lined = [
        np.abs(_band(sample, 0.9, 2.2) * zones.skin * zones.face * (1 - zones.beard)).mean()
        for sample in samples
    ]
    order = np.argsort(lined)[::-1]
    groups = []
    for chosen in (order[men[order]], order[~men[order]]):
        bands = [
            np.clip(_band(samples[i], 0.5, 3), -0.25, 0.12) * visible_part(samples[i], basis)
            for i in chosen[: GROUP * _WRINKLE_LAYERS]
        ]
        groups.append(np.reshape(bands, (GROUP, _WRINKLE_LAYERS, HEIGHT, WIDTH)).mean(axis=0))
    layers = groups[1] + (groups[0] - groups[1]) * 0.5 * (1 - zones.beard)
    # What all the groups share is mostly the nose and lips, which the painted face has already.
    return (layers - 0.6 * layers.mean(axis=0)) * zones.skin * (1.5 - 0.5 * zones.beard)


def fit_skin_line(folder: Path, reference: Reference) -> Array:
    """The line through the skin tones of the London set, whose light is the same for everyone."""
    tones = [
        take_sample(*face, reference).appearance.tone for face in london_portraits(folder, "*-neutral.jpg")
    ]
    return np.polyfit(np.array(tones)[:, 0], tones, 1)[0]


def fit_typical(samples: list[Sample], basis: Basis) -> Array:
    """The mean of what shows of each face. A plain mean would give everyone a shadow of a fringe."""
    textures = np.array([sample.appearance.texture for sample in samples[:500]])
    typical = np.quantile(textures, 0.5, axis=0).astype(np.float32)
    typical[..., 0] += basis.zones.forehead * (np.quantile(textures[..., 0], 0.65, axis=0) - typical[..., 0])
    for _ in range(2):
        basis = replace(basis, typical=typical)
        shown = np.array([visible_part(sample, basis) for sample in samples[:500]])[..., None] + 1e-3
        typical = (textures * shown).sum(axis=0) / shown.sum(axis=0)
    return (typical + typical[:, ::-1]) / 2


def fit_side_lights(samples: list[Sample], basis: Basis) -> Array:
    """The principal differences between a face's two sides, away from the eyes, where gaze would count."""
    halves = []
    for sample in samples:
        lightness, shown = sample.appearance.texture[..., 0], visible_part(sample, basis)
        shown = np.minimum(shown, shown[:, ::-1]) * (1 - 0.9 * basis.zones.eyes)
        halves.append(np.clip(lightness - lightness[:, ::-1], -1.2, 1.2) * shown / 2)
    rows = np.array([shrink(half * ramp(basis.reference.inside, 0, 12), 4).ravel() for half in halves])
    mixes = np.linalg.svd(rows, full_matrices=False)[0][:, :_SIDE_LIGHTS].T / np.sqrt(len(rows))
    return np.array([blur(light, 1.0) for light in np.tensordot(mixes, halves, 1)], np.float32)


def fit_shape_modes(vectors: Array, model: FaceModel) -> Array:
    """The principal changes of shape that the attributes do not explain."""
    space, shape_of = model.space, model.basis.encoding.shape_of
    rest = vectors - space.mean - space.displace_modes(space.decompose(vectors))
    rows = np.array([shape_of(vector).ravel() for vector in rest])
    _, spread, directions = np.linalg.svd(rows / np.sqrt(len(rows)), full_matrices=False)
    return (spread[:, None] * directions)[:_SHAPE_MODES].reshape(_SHAPE_MODES, -1, 3)


def train(portraits: list[Portrait], london: Path) -> FaceModel:
    """Fit the basis and then MMDA, on faces that are sharp, mostly visible and without spectacles."""
    reference = fit_reference(np.array([portrait.landmarks for portrait in portraits]))
    samples = [take_sample(portrait.pixels, portrait.landmarks, reference) for portrait in portraits]
    basis = Basis(
        reference,
        typical=np.zeros(0),
        expressions=np.zeros((len(samples[0].expression), Encoding(reference).size), np.float32),
        spectacles=fit_spectacles(samples),
        wrinkles=np.zeros(0),
        skin_line=fit_skin_line(london, reference),
        side_lights=np.zeros(0),
        shape_modes=np.zeros(0),
    )
    basis = replace(basis, typical=fit_typical(samples, basis))
    visible = [visible_part(sample, basis) for sample in samples]
    shown = np.array([np.average(mask, weights=basis.zones.face) for mask in visible])
    sharpness = np.array([sharpness_of(sample.appearance.texture[..., 0]) for sample in samples])
    odds = np.array([spectacle_odds(sample, basis) for sample in samples])
    usable = np.flatnonzero((odds < -2) & (shown > 0.75) & (sharpness > np.quantile(sharpness, 0.1)))
    samples, portraits = [samples[i] for i in usable], [portraits[i] for i in usable]

    vectors = np.array(
        [vector_of(sample, visible[i], basis) for sample, i in zip(samples, usable, strict=True)]
    )
    expressions = fit_expressions(samples, vectors, portraits)
    vectors -= np.array([sample.expression for sample in samples], np.float32) @ expressions
    clear = (
        (shown[usable] > 0.9) & (odds[usable] < -4) & (np.abs([sample.pose.yaw for sample in samples]) < 0.3)
    )
    men, old = (
        np.array([portrait.labels[key] == name for portrait in portraits])
        for key, name in (("gender", "male"), ("age", "old"))
    )
    elders = np.flatnonzero(clear & old)
    wrinkles = fit_wrinkles([samples[i] for i in elders], men[elders], basis)
    side_lights = fit_side_lights(samples[:_LIT_FACES], basis)
    basis = replace(basis, expressions=expressions, wrinkles=wrinkles, side_lights=side_lights)
    labelled = sum(all(portrait.labels.values()) for portrait in portraits)
    print(f"{len(usable)} usable faces, {labelled} in the classes")
    model = fit_model(basis, vectors, [portrait.labels for portrait in portraits])
    return replace(model, basis=replace(basis, shape_modes=fit_shape_modes(vectors, model)))


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--output", type=Path, default=Path("models/face-model.safetensors"))
    args = parser.parse_args()
    model = train(load_portraits(args.data, "model", args.cache), args.data / "london")
    cfp, lfw = (load_face_set(args.data, name, args.cache) for name in ("cfp", "lfw"))
    people = fit_people(model, cfp + lfw.split("train"), args.data / "london")
    save_model(replace(model, people=people), args.output)


if __name__ == "__main__":
    main()
