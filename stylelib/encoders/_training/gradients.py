"""The gradient of one batch's loss, with the batch cut into chunks and the chunks shared among processes.

The loss compares every episode with every other, so it is no sum over chunks. Gradient caching (Gao et al.,
2021) encodes all chunks without activations, differentiates the loss by the vectors, and then encodes each
chunk again to carry its vectors' gradient into the weights.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator


def own_chunks(episodes: int, chunks: int, accelerator: Accelerator) -> dict[int, np.ndarray]:
    """This process's chunks by their number, each as the positions of its episodes."""
    numbered = list(enumerate(np.array_split(np.arange(episodes), chunks)))
    return dict(numbered[accelerator.process_index :: accelerator.num_processes])


def gathered(
    parts: Sequence[tuple[np.ndarray, torch.Tensor]], shape: tuple[int, int], accelerator: Accelerator
) -> torch.Tensor:
    """All processes' vectors in their places, from each one's positions and vectors."""
    # A sum, since Accelerate's `gather` needs equal shares.
    vectors = torch.zeros(shape, device=accelerator.device)
    for positions, part in parts:
        vectors[positions] = part.detach()
    return accelerator.reduce(vectors, "sum")


def backpropagate(
    network: Callable[[list[Any]], torch.Tensor],
    episodes: Sequence[Any],
    loss_of: Callable[[torch.Tensor], torch.Tensor],
    seeds: Sequence[int],
    accelerator: Accelerator,
) -> float:
    """The loss of all `episodes`. Each process is left with the gradient of its chunks, one for each seed."""
    chunks = own_chunks(len(episodes), len(seeds), accelerator)

    def encode(number: int) -> torch.Tensor:
        # A chunk's seed gives it the same dropout in both passes, and in whichever process it falls to.
        torch.manual_seed(seeds[number])
        return network([episodes[position] for position in chunks[number]])

    # The last chunk keeps its activations. So with one chunk nothing is encoded twice.
    *earlier, last = chunks
    with torch.no_grad():
        parts = [(chunks[number], encode(number)) for number in earlier]
    kept = encode(last)
    shape = len(episodes), kept.shape[1]
    vectors = gathered([*parts, (chunks[last], kept)], shape, accelerator).requires_grad_()
    loss = loss_of(vectors)
    # Under float16 this scales the loss, and the factor travels on in `vectors.grad`.
    accelerator.backward(loss)
    kept.backward(vectors.grad[chunks[last]])
    for number in earlier:
        encode(number).backward(vectors.grad[chunks[number]])
    return loss.item()


def share_gradients(module: torch.nn.Module, accelerator: Accelerator) -> None:
    """Leave the sum of all processes' gradients in each."""
    for weight in module.parameters() if accelerator.num_processes > 1 else ():
        if weight.grad is not None:
            total = accelerator.reduce(weight.grad.to_dense(), "sum")
            weight.grad = total.to_sparse(1) if weight.grad.is_sparse else total
