"""Matrix products in float32, by the quickest route."""

from functools import cache
from pathlib import Path

import torch
from torch.nn import functional


@cache
def _onednn_is_quicker() -> bool:
    # The default BLAS is the quickest on Intel's processors, but leaves AVX-512 unused on AMD's.
    details = Path("/proc/cpuinfo")
    return torch.backends.mkldnn.is_available() and details.exists() and "AuthenticAMD" in details.read_text()


def dot_products(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """`left @ right.T`. Gradients pass through."""
    if left.is_cpu and _onednn_is_quicker():
        return functional.linear(left.to_mkldnn(), right).to_dense()
    return functional.linear(left, right)
