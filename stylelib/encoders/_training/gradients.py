"""The gradient of one batch's loss, with the batch cut into chunks and the chunks shared among processes.

The loss compares every episode with every other, so it is no sum over chunks. Gradient caching (Gao et al.,
2021) encodes all chunks without activations, differentiates the loss by the vectors, and then encodes each
chunk again to carry its vectors' gradient into the weights.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from accelerate import Accelerator

from stylelib.encoders._training.network import Network
from stylelib.encoders._uar import DIMENSIONS


def own_chunks(episodes: int, chunks: int, accelerator: Accelerator) -> dict[int, np.ndarray]:
    """This process's chunks by their number, each as the positions of its episodes."""
    numbered = list(enumerate(np.array_split(np.arange(episodes), chunks)))
    return dict(numbered[accelerator.process_index :: accelerator.num_processes])


def gathered(
    parts: Sequence[tuple[np.ndarray, torch.Tensor]], episodes: int, accelerator: Accelerator
) -> torch.Tensor:
    """All processes' vectors in their places, from each one's positions and vectors."""
    # A sum, since Accelerate's `gather` needs equal shares.
    vectors = torch.zeros(episodes, DIMENSIONS, device=accelerator.device)
    for positions, part in parts:
        vectors[positions] = part.detach()
    return accelerator.reduce(vectors, "sum")


def backpropagate(
    network: Network,
    episodes: Sequence[list[str]],
    loss_of: Callable[[torch.Tensor], torch.Tensor],
    seeds: Sequence[int],
    accelerator: Accelerator,
) -> float:
    """The loss of all `episodes`, whose whole gradient is left in every process. There is a chunk a seed."""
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
    vectors = gathered([*parts, (chunks[last], kept)], len(episodes), accelerator).requires_grad_()
    loss = loss_of(vectors)
    # Under float16 this scales the loss, and the factor travels on in `vectors.grad`.
    accelerator.backward(loss)
    kept.backward(vectors.grad[chunks[last]])
    for number in earlier:
        encode(number).backward(vectors.grad[chunks[number]])

    if accelerator.num_processes > 1:
        for weight in network.trained().values():
            if weight.grad is not None:
                weight.grad = accelerator.reduce(weight.grad, "sum")
    return loss.item()
