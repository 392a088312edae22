"""A trained PFRNet, with the recogniser that it belongs to and what was measured of it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from core.arrays import Array
from core.errors import ModelError
from core.templates.devices import Runner
from core.templates.pfrnet import Encoder, perceptron
from core.templates.reader import Reader
from core.templates.store import fingerprint, read_model
from core.templates.variants import suppressor_path
from core.templates.verification import unit

KIND = "PFRNet"
_BATCH = 1024  # templates


class Suppressor:
    """`choice` is a built-in variant's name or a file made by `guise train pfrnet`.

    `plain_reader` reads gender from plain templates. `attacker` reads it from z_ind, and learnt from z_ind.
    """

    def __init__(self, choice: str | Path, device: str = "auto") -> None:
        self.path = suppressor_path(choice)
        stored = read_model(self.path, KIND)
        self.id = fingerprint(stored.arrays)
        try:
            self.variant: str = stored.facts["variant"]
            self.recogniser: str = stored.facts["recogniser"]
            self.results: Mapping[str, Any] = stored.facts["results"]
            sizes = stored.facts["layers"]
            self.size: int = sizes["identity"][0]
            with torch.device("meta"):  # skips drawing random weights
                network = Encoder(perceptron(sizes["identity"]), perceptron(sizes["gender"]))
            weights = {name: torch.from_numpy(stored.arrays[name]) for name in network.state_dict()}
            network.load_state_dict(weights, assign=True)
            self.plain_reader = Reader.among(stored.arrays, "plain_reader")
            self.attacker = Reader.among(stored.arrays, "attacker")
        except (RuntimeError, KeyError) as error:
            raise ModelError(f"{self.path}: these weights do not fit Guise's PFRNet") from error
        self._independent = sizes["identity"][-1]
        self.runner = Runner(network, device, batch=_BATCH)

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
        independent, dependent = np.hsplit(self.runner(unit(templates)), [self._independent])
        return unit(independent), dependent
