"""A trained PFRNet, with the recogniser that it belongs to and what was measured of it."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from guise.core.devices import choose_device
from guise.core.domain.arrays import Array
from guise.core.domain.errors import ModelError
from guise.core.model_store import fingerprint, read_model
from guise.core.recognition.verification import unit
from guise.core.suppression.novelty import NoveltyDetector
from guise.core.suppression.reader import Reader, forward
from guise.core.suppression.variants import suppressor_path

if TYPE_CHECKING:
    from guise.core.gpu.runner import Runner

KIND = "PFRNet"
_BATCH = 1024  # templates


class _OnCpu:
    """`Encoder` in numpy, in the place of a `Runner`: importing torch would take far longer than the work."""

    device = "CPU"
    notice: str | None = None

    def __init__(self, arrays: Mapping[str, Array], sizes: Mapping[str, Sequence[int]]) -> None:
        self._paths: dict[str, list[tuple[Array, Array]]] = {"identity": [], "gender": []}
        for path, layers in self._paths.items():
            for number, (before, after) in enumerate(pairwise(sizes[path])):
                # torch numbers the ReLUs too.
                weight, bias = (arrays[f"{path}.{2 * number}.{part}"] for part in ("weight", "bias"))
                if (weight.shape, bias.shape) != ((after, before), (after,)):
                    raise RuntimeError("a layer is not of its stated size")
                layers.append((weight.T, bias))

    def __call__(self, templates: Array) -> tuple[Array]:
        return (np.hstack([forward(each, templates.astype(np.float32)) for each in self._paths.values()]),)


def _on_gpu(arrays: Mapping[str, Array], sizes: Mapping[str, Sequence[int]], device: str) -> "Runner":
    import torch

    from guise.core.gpu.runner import Runner
    from guise.core.suppression.pfrnet import Encoder, perceptron

    with torch.device("meta"):  # skips drawing random weights
        network = Encoder(perceptron(sizes["identity"]), perceptron(sizes["gender"]))
    network.load_state_dict(
        {name: torch.from_numpy(arrays[name]) for name in network.state_dict()}, assign=True
    )
    return Runner(network, device, batch=_BATCH)


class Suppressor:
    """`choice` is a built-in variant's name or a file made by `guise train pfrnet`.

    `plain_reader` reads gender from plain templates. `attacker` reads it from z_ind, and learnt from z_ind.
    """

    def __init__(self, choice: str | Path, device: str = "auto") -> None:
        self.path = suppressor_path(choice)
        stored = read_model(self.path, KIND)
        self.id, device = fingerprint(stored.arrays), choose_device(device)
        try:
            self.variant: str = stored.facts["variant"]
            self.recogniser: str = stored.facts["recogniser"]
            self.results: Mapping[str, Any] = stored.facts["results"]
            sizes = stored.facts["layers"]
            self.size: int = sizes["identity"][0]
            self.runner = (
                _OnCpu(stored.arrays, sizes) if device == "cpu" else _on_gpu(stored.arrays, sizes, device)
            )
            self.plain_reader = Reader.among(stored.arrays, "plain_reader")
            self.attacker = Reader.among(stored.arrays, "attacker")
            self._novelty = NoveltyDetector.among(stored.arrays)
        except (RuntimeError, KeyError) as error:
            raise ModelError(f"{self.path}: these weights do not fit Guise's PFRNet") from error
        self._independent = sizes["identity"][-1]

    def check(self, recogniser: str) -> None:
        """Refuse another recogniser's templates, which would come out looking protected without being so."""
        if recogniser != self.recogniser:
            raise ModelError(
                f"{self.path}: made for the recogniser {self.recogniser}, not {recogniser}; "
                "`guise train pfrnet` fits one for it"
            )

    def split(self, templates: Array) -> tuple[Array, Array]:
        """z_ind, scaled to unit length since matching ignores it and an attacker need not, and z_dep."""
        if templates.shape[1] != self.size:
            raise ModelError(
                f"{self.path}: made for templates of {self.size} values, not {templates.shape[1]}"
            )
        if self._novelty and self._novelty.rules_out(templates):
            raise ModelError(
                f"{self.path}: these templates are unlike those that it was fitted to, and seem to be "
                "another recogniser's; `guise train pfrnet` fits one for them"
            )
        independent, dependent = np.hsplit(self.runner(unit(templates))[0], [self._independent])
        return unit(independent), dependent
