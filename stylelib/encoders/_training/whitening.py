"""A start for UAR's linear layer in closed form, which small corpora need: from random, it barely learns."""

import torch

from stylelib.devices import dot_products
from stylelib.errors import StylelibError

_RIDGE = 0.2
_NO_VARIANCE = 1e-3  # After whitening, which leaves every variance under 1.


def whitening(runs: list[torch.Tensor], dimensions: int) -> tuple[torch.Tensor, torch.Tensor, int]:
    """A linear map that evens out what varies within an author and keeps what varies between authors.

    `runs` holds each author's pooled episodes. Returns the weight, the bias, and how many directions had to
    come from the total variance because n authors span only n - 1.
    """
    means = torch.stack([run.double().mean(dim=0) for run in runs])
    counts = torch.tensor([len(run) for run in runs])
    centre = counts.double() @ means / counts.sum()
    residuals = torch.cat([run - mean.float() for run, mean in zip(runs, means, strict=True)])
    within = dot_products(residuals.T, residuals.T).double() / len(residuals)
    if within.trace() <= 1e-10 * centre.square().sum():
        raise StylelibError(
            "Each training author's documents all look alike to the backbone: give more varied text."
        )
    values, vectors = torch.linalg.eigh(within)
    whiten = vectors / (values + _RIDGE * values.mean()).sqrt()

    between = (means - centre) @ whiten
    _, spread, directions = torch.linalg.svd(between - between.mean(dim=0))
    wanted = min(dimensions, len(centre))
    spanned = min(wanted, len(runs) - 1, int((spread > 1e-8 * spread[0]).sum()))
    # Off the authors' span the total variance is all within authors, so that alone ranks what remains.
    rest = directions[spanned:]
    variances, leading = torch.linalg.eigh(rest @ whiten.T @ within @ whiten @ rest.T)
    remaining = leading.flip(1).T @ rest
    # On very little text many directions have no variance, and rounding would choose among those.
    if flat := int((variances < _NO_VARIANCE).sum()):
        remaining[-flat:] = _fixed_basis(remaining[-flat:], vectors)
    kept = torch.cat([directions[:spanned], remaining[: wanted - spanned]])

    # A backbone narrower than the output leaves the last rows at zero.
    weight = torch.zeros(dimensions, len(centre), dtype=torch.float64)
    weight[:wanted] = kept @ whiten.T
    return weight.float(), -(weight @ centre).float(), wanted - spanned


def _fixed_basis(rows: torch.Tensor, axes: torch.Tensor) -> torch.Tensor:
    """A basis that depends only on the space that `rows` span. Their coordinates are along `axes`."""
    fixed = torch.randn(len(axes), len(rows), dtype=rows.dtype, generator=torch.Generator().manual_seed(0))
    rotation, triangle = torch.linalg.qr(rows @ axes.T @ fixed)
    return (rotation * triangle.diagonal().sign()).T @ rows
