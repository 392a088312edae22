"""The terms of PFRNet's objective. Rows are templates."""

import torch
from torch import Tensor

_SIGMA_SQUARED = 0.5  # the paper's sigma_beta is 1 / sqrt(2)


def reconstruction(templates: Tensor, decoded: Tensor) -> Tensor:
    """Equation 1."""
    return (templates - decoded).norm(dim=1).mean()


def _moment_gaps(women: Tensor, men: Tensor, orders: int) -> list[Tensor]:
    return [((women**order).mean(0) - (men**order).mean(0)).norm() for order in range(1, orders + 1)]


def moments_together(women: Tensor, men: Tensor, orders: int) -> Tensor:
    """Equation 3, summed over the orders: zero when z_ind's moments are the same for both."""
    return sum(_moment_gaps(women, men, orders), women.new_zeros(()))


def moments_apart(women: Tensor, men: Tensor, orders: int) -> Tensor:
    """Equation 5, summed over the orders: falls as z_dep's moments part."""
    terms = (torch.exp(-(gap**2) / (2 * _SIGMA_SQUARED)) for gap in _moment_gaps(women, men, orders))
    return sum(terms, women.new_zeros(()))
