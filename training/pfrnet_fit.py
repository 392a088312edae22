"""Training PFRNet, as published or hardened."""

import copy
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from guise.core.domain.arrays import Array
from guise.core.recognition.verification import equal_error, pair_scores, unit
from guise.core.suppression.labelled import Labelled
from guise.core.suppression.pfrnet import Encoder, perceptron
from guise.training import pfrnet_losses as losses
from guise.training import pfrnet_start as start
from guise.training.pfrnet_transport import transport

_DEPENDENT_ONE_IN = 32  # the paper gives z_dep 16 of 512 values
_BATCH = 192  # templates of each gender
_WARM_UP = 20  # steps
_CHECK_EVERY = 20  # steps between looks at the validation people
_PATIENCE = 6  # looks without a gain before stopping
_VALIDATION_ROWS = 2000


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's model. `alpha` and `beta` are its highest orders of moment."""

    dependent: int | None = None
    single_path: bool = False
    alpha: int = 2
    beta: int = 2
    moment_weight: float = 10.0
    """The paper's lambda is 0.01, over hours of training; in a minute, that leaves gender where it was."""
    hardened: bool = False
    """z_ind's encoder is solved for and then held still, while z_dep's and the decoder learn."""
    rate: float = 3e-4
    steps: int = 300
    seed: int = 0


VARIANTS = {"paper": Settings(), "hardened": Settings(hardened=True, steps=150)}


@dataclass(frozen=True)
class Fitted:
    """An encoder of unit templates, the size of its z_ind, and the step that early stopping kept."""

    encoder: Encoder
    independent: int
    step: int

    def z_ind(self, templates: Array) -> Array:
        return unit(self.encoder(torch.tensor(templates)).numpy()[:, : self.independent])

    def z_dep(self, templates: Array) -> Array:
        return self.encoder(torch.tensor(templates)).numpy()[:, self.independent :]


def _start(
    train: Labelled, validation: Labelled, plain_eer: float, settings: Settings, independent: int
) -> tuple[Encoder, nn.Sequential]:
    random, size = np.random.default_rng(settings.seed), train.templates.shape[1]
    if settings.hardened:
        identity = transport(train, validation, plain_eer, independent)
    else:
        axes = start.principal_axes(train.templates, train.weights)
        axes[:, :independent] = axes[:, :independent] @ start.rotation(independent, random)
        identity = start.linear_start(axes if settings.single_path else axes[:, :independent])
    gender = (
        None
        if settings.single_path
        else perceptron([size, size // 2, size // 4, size // 8, size - independent])
    )
    encoder, rows = Encoder(identity, gender), torch.tensor(train.templates)
    with torch.no_grad():
        code = encoder(rows)
        inverse = torch.linalg.solve(code.T @ code + 0.01 * len(code) * torch.eye(size), code.T @ rows)
    return encoder, start.linear_start(inverse.numpy())


def _objective(
    encoder: Encoder, decoder: nn.Module, settings: Settings, independent: int, women: Tensor, men: Tensor
) -> Tensor:
    """Equation 6."""
    templates = torch.cat([women, men])
    code = encoder(templates)
    z_ind, z_dep = (part.tensor_split([len(women)]) for part in code.tensor_split([independent], dim=1))
    moments = losses.moments_together(z_ind[0], z_ind[1], settings.alpha)
    moments = moments + losses.moments_apart(z_dep[0], z_dep[1], settings.beta)
    return losses.reconstruction(templates, decoder(code)) + settings.moment_weight * moments


def fit(
    train: Labelled, validation: Labelled, settings: Settings, device: torch.device | str = "cpu"
) -> Fitted:
    """Learn from `train`, and keep the weights that do best on `validation`. Templates have unit length."""
    torch.manual_seed(settings.seed)
    random, size = np.random.default_rng(settings.seed), train.templates.shape[1]
    independent = size - (settings.dependent or max(size // _DEPENDENT_ONE_IN, 1))
    validation = validation.where(validation.folds(math.ceil(len(validation) / _VALIDATION_ROWS)) == 0)
    plain_eer, _ = equal_error(*pair_scores(validation.templates, validation.people))
    mean = train.weights @ train.templates
    scale = float((train.templates - mean).std())
    train, validation = (
        part.with_templates(((part.templates - mean) / scale).astype(np.float32))
        for part in (train, validation)
    )
    encoder, decoder = (
        part.to(device) for part in _start(train, validation, plain_eer, settings, independent)
    )
    pools, held_out = (
        [torch.tensor(part.templates[rows], device=device) for rows in (part.female, ~part.female)]
        for part in (train, validation)
    )
    optimiser = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], settings.rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda done: min((done + 1) / _WARM_UP, 1 - done / settings.steps)
    )
    best_loss, best_step, best = np.inf, 0, encoder
    for step in range(1, settings.steps + 1):
        batch = (pool[random.integers(len(pool), size=_BATCH)] for pool in pools)
        optimiser.zero_grad()
        _objective(encoder, decoder, settings, independent, *batch).backward()
        optimiser.step()
        schedule.step()
        if step % _CHECK_EVERY and step < settings.steps:
            continue
        with torch.no_grad():
            loss = _objective(encoder, decoder, settings, independent, *held_out).item()
        if loss < best_loss:
            best_loss, best_step, best = loss, step, copy.deepcopy(encoder).cpu()
        elif step - best_step >= _PATIENCE * _CHECK_EVERY:
            break
    for path in filter(None, (best.identity, best.gender)):
        start.with_plain_relus(path, mean, scale)
    return Fitted(best.requires_grad_(False), independent, best_step)
