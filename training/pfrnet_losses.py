"""The terms of PFRNet's objective, and those that the hardened variant adds. Rows are templates."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

_SIGMA_SQUARED = 0.5  # the paper's sigma_beta is 1 / sqrt(2)
_SHARPNESS = (1.0, 3.0, 9.0)  # of the Gaussian kernels, on unit vectors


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


def kernel_gap(women: Tensor, men: Tensor) -> Tensor:
    """The unbiased squared maximum mean discrepancy (Gretton et al. 2012), which sees every moment."""
    rows = normalize(torch.cat([women, men]))
    cosines, count = rows @ rows.T, len(women)
    kernel = torch.stack([torch.exp(k * (cosines - 1)) for k in _SHARPNESS]).sum(0)
    kernel = kernel * (1 - torch.eye(len(rows), device=rows.device))
    within = kernel[:count, :count].sum() / (count * (count - 1))
    within = within + kernel[count:, count:].sum() / (len(men) * (len(men) - 1))
    return within - 2 * kernel[:count, count:].mean()
