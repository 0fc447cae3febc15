"""Matrix products in float32, by the quickest route."""

import torch
from torch.nn import functional


def dot_products(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """`left @ right.T`. Gradients pass through."""
    # The default BLAS leaves AVX-512 unused on AMD's processors. oneDNN does not.
    if left.is_cpu and torch.backends.mkldnn.is_available():
        return functional.linear(left.to_mkldnn(), right).to_dense()
    return functional.linear(left, right)
