"""Training that passes every batch through the backbone, in one process or several, with checkpoints."""

import json
import math
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file

from stylelib import cache, devices
from stylelib.corpora import StoredAuthors
from stylelib.encoders.encoder import ahead
from stylelib.encoders.training.networks import CompactNetwork, Network
from stylelib.encoders.training.recipes import Head, Job, schedule, seeded
from stylelib.encoders.uar import DIMENSIONS
from stylelib.errors import RunFailed, StylelibError
from stylelib.files import atomic

CHECKPOINT_SECONDS = 300.0
_VALIDATION_EPOCHS, _RECALL_AT = 5, 8


def hardware(recipe: str) -> tuple[torch.device, torch.dtype]:
    """Where a recipe trains, and what its backbone computes in."""
    device, dtype = devices.device(), devices.precision()
    if recipe == "compact":
        # So narrow a model gains no speed from bfloat16. torch before 2.10 lacks its kernels for Apple.
        return torch.device("cpu") if device.type == "mps" else device, torch.float32
    older_gpu = device.type == "cuda" and dtype == torch.float32 and not os.environ.get("STYLELIB_PRECISION")
    return device, torch.float16 if older_gpu else dtype


class Training:
    """One process's part. It shares no state with a training loop that the caller may be in."""

    def __init__(self, job: Job, head: Head, path: Path, rank: int = 0) -> None:
        """It goes on from the checkpoint at `path`, if there is one."""
        self._job, self._path, self._rank, self._processes = job, path, rank, job.settings.processes
        self._compact, (self._device, dtype) = job.settings.recipe == "compact", hardware(job.settings.recipe)
        self.network = (CompactNetwork if self._compact else Network)(job, head, dtype).to(self._device)
        self._optimisers = self.network.optimisers()
        self._scaler = torch.amp.GradScaler(self._device.type, enabled=dtype == torch.float16)
        self._history: dict[str, list[Any]] = {"losses": [], "validation": []}
        self._best: dict[str, Any] = {}
        if file := cache.intact(path, lambda path: safe_open(path, "pt")):
            self._restore(file)

    def run(self) -> dict[str, np.ndarray]:
        job, losses, due = self._job, self._history["losses"], time.monotonic() + CHECKPOINT_SECONDS
        period = _VALIDATION_EPOCHS * (len(job.authors) // job.settings.batch_authors)
        done, quiet = len(losses), self._rank > 0
        bar = cache.progress(job.batches(done), "UAR training", initial=done, total=job.steps, disable=quiet)
        for step, batch in enumerate(bar, done + 1):
            seeds = np.random.SeedSequence([job.seed, step]).generate_state(job.chunks).tolist()
            encode, items, loss_of = self.network.objective(batch, seeds[0])
            try:
                losses.append(self.backpropagate(encode, items, loss_of, seeds))
            except torch.OutOfMemoryError:
                raise StylelibError(
                    "The device ran out of memory while training: set chunk_documents, or lower it."
                ) from None
            for optimiser in self._optimisers:
                if self._compact:
                    optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * schedule(step, job.steps)
                self._scaler.step(optimiser)
                optimiser.zero_grad()
            self._scaler.update()
            if job.validation and (step % period == 0 or step == job.steps):
                self._validate(step, *job.validation)
            if self._rank == 0 and time.monotonic() >= due:
                self.save()
                due = time.monotonic() + CHECKPOINT_SECONDS
        return as_arrays((self._best or self._result(job.steps)) | self._history)

    def backpropagate(self, encode: Any, items: list[Any], loss_of: Any, seeds: list[int]) -> float:
        """The loss of all `items`, whose gradient is left in the weights. There is a chunk for each seed.

        The loss compares every episode with every other, so it is no sum over chunks. Gradient caching (Gao
        et al., 2021) encodes all chunks without activations, differentiates the loss by the vectors, and then
        encodes each chunk again to carry its vectors' gradient into the weights.
        """
        chunks = self._own_chunks(len(items), len(seeds))

        def run(number: int) -> torch.Tensor:
            # A chunk's seed gives it the same dropout in both passes, and in whichever process it falls to.
            with seeded(seeds[number], self._device):
                return encode([items[position] for position in chunks[number]])

        # The last chunk keeps its activations. So with one chunk nothing is encoded twice.
        *earlier, last = chunks
        with torch.no_grad():
            parts = [(chunks[number], run(number)) for number in earlier]
        kept = run(last)
        vectors = self._gathered([*parts, (chunks[last], kept)], len(items), kept.shape[1]).requires_grad_()
        loss = loss_of(vectors)
        # Under float16 this scales the loss, and the factor travels on in `vectors.grad`.
        self._scaler.scale(loss).backward()
        for number in (last, *earlier):
            (kept if number == last else run(number)).backward(vectors.grad[chunks[number]])
        # The compact UAR's head is part of the loss, so every process already has its whole gradient.
        for weight in (self.network.transformer if self._compact else self.network).parameters():
            if self._processes > 1 and weight.grad is not None:
                torch.distributed.all_reduce(total := weight.grad.to_dense())
                weight.grad = total.to_sparse(1) if weight.grad.is_sparse else total
        return loss.item()

    def _own_chunks(self, items: int, chunks: int) -> dict[int, np.ndarray]:
        """This process's chunks by their number, each as the positions of its items."""
        return dict(list(enumerate(np.array_split(np.arange(items), chunks)))[self._rank :: self._processes])

    def _gathered(self, parts: list[tuple[np.ndarray, torch.Tensor]], *shape: int) -> torch.Tensor:
        """All processes' vectors in their places. It is a sum, since `all_gather` needs equal shares."""
        vectors = torch.zeros(shape, device=self._device)
        for positions, part in parts:
            vectors[positions] = part.detach()
        if self._processes > 1:
            torch.distributed.all_reduce(vectors)
        return vectors

    @torch.no_grad()
    def _validate(self, step: int, *sides: StoredAuthors) -> None:
        # No larger than training's chunks, which the device is known to hold.
        size, vectors = math.ceil(2 * self._job.settings.batch_authors / self._job.chunks), []
        self.network.eval()
        for side in sides:
            chunks = self._own_chunks(len(side), math.ceil(len(side) / size)).values()
            parts = [(rows, self.network(list(side.take(rows)))) for rows in chunks]
            vectors.append(torch.nn.functional.normalize(self._gathered(parts, len(side), DIMENSIONS), dim=1))
        self.network.train()
        found = recall(vectors[0], vectors[1], _RECALL_AT)
        if all(found > earlier for _, earlier in self._history["validation"]):
            self._best = self._result(step)
        self._history["validation"].append((step, found))

    def _result(self, step: int) -> dict[str, Any]:
        result = self.network.result() | {"kept_step": step}
        return {name: torch.as_tensor(value).detach().to("cpu", copy=True) for name, value in result.items()}

    def save(self) -> None:
        """Replace the checkpoint. Batches and dropout follow from the seed, so no random state is kept."""
        groups = {"weights": self.network.trained(), "best": self._best}
        for number, optimiser in enumerate(self._optimisers):
            groups |= {f"{number} {place}": state for place, state in optimiser.state_dict()["state"].items()}
        tensors = {
            f"{group}/{name}": torch.as_tensor(value).detach().cpu().contiguous()
            for group, values in groups.items()
            for name, value in values.items()
        }
        with atomic(self._path) as scratch:
            save_file(tensors, scratch, {"notes": json.dumps([self._history, self._scaler.state_dict()])})

    @torch.no_grad()
    def _restore(self, file: Any) -> None:
        groups: dict[str, dict[str, Any]] = defaultdict(dict)
        for key in file.keys():  # noqa: SIM118 (it is no dict)
            group, _, name = key.partition("/")
            groups[group][name] = file.get_tensor(key).clone()
        self._history, scale = json.loads(file.metadata()["notes"])
        for name, weight in self.network.trained().items():
            weight.copy_(groups["weights"][name])
        for number, optimiser in enumerate(self._optimisers):
            own = {
                int(key.split()[1]): state for key, state in groups.items() if key.startswith(f"{number} ")
            }
            for state in own.values():
                state["step"] = state["step"].item()  # SparseAdam counts with a plain number.
            optimiser.load_state_dict(optimiser.state_dict() | {"state": own})
        self._scaler.load_state_dict(scale)
        self._best = groups["best"]


def recall(queries: torch.Tensor, targets: torch.Tensor, k: int) -> float:
    """The share of unit `queries` whose own target ranks `k` or better. Ties share their mean rank."""
    hits = 0
    for top in range(0, len(queries), 256):
        scores = queries[top : top + 256] @ targets.T
        own = scores.diagonal(top)[:, None]
        ranks = 0.5 + ahead(scores - own).sum(dim=1)
        hits += int(((ranks <= k) & own[:, 0].isfinite()).sum())
    return hits / len(queries)


def as_arrays(result: dict[str, Any]) -> dict[str, np.ndarray]:
    """A training's tensors and numbers as the cache holds them."""
    return {
        key: np.asarray(one.detach().cpu() if torch.is_tensor(one) else one) for key, one in result.items()
    }


def launch(job: Job, head: Head, path: Path) -> dict[str, np.ndarray]:
    """Train in fresh interpreters: a fork fails once a GPU is in use, and `multiprocessing` under Dask."""
    processes, children, device = job.settings.processes, [], hardware(job.settings.recipe)[0].type
    if processes > (available := {"cuda": torch.cuda.device_count(), "mps": 1}.get(device, processes)):
        raise StylelibError(
            f"Each of {processes} processes needs a GPU, and {available} can be seen: lower `processes`."
        )
    # The processes share a machine, so nothing need listen to the network.
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    environment = os.environ | {
        "GLOO_SOCKET_IFNAME": loopback,
        "NCCL_SOCKET_IFNAME": loopback,
        "OMP_NUM_THREADS": str(max(1, torch.get_num_threads() // processes)),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    with tempfile.TemporaryDirectory() as scratch:
        try:
            for rank in range(processes):
                command = [sys.executable, "-P", "-m", __name__, scratch, str(rank)]
                children.append(subprocess.Popen[Any](command, stdin=subprocess.PIPE, env=environment))
            for pipe in filter(None, (child.stdin for child in children)):
                with suppress(BrokenPipeError):  # It has died, which its status will tell.
                    pickle.dump((job, head, path), pipe)
                    pipe.flush()
            while None in (codes := [child.poll() for child in children]) and not any(codes):
                time.sleep(0.1)
        finally:
            for child in children:
                child.kill()
                child.communicate()
        for error in Path(scratch).glob("*.error"):
            raise StylelibError(error.read_text())
        for code in filter(None, codes):
            raise RunFailed(f"A training process ended with status {code}. Run again to resume.")
        return cache.read_arrays(Path(scratch, "result.npz"))


def _child(scratch: Path, rank: int) -> None:
    job, head, path = pickle.load(sys.stdin.buffer)  # Only the parent can write to this pipe.
    # The pipe closes when the parent dies, however it dies. An orphan would hold its GPU for days.
    threading.Thread(target=lambda: (os.read(sys.stdin.fileno(), 1), os._exit(1)), daemon=True).start()
    if cuda := devices.device().type == "cuda":
        torch.cuda.set_device(rank)
    store = torch.distributed.FileStore(str(scratch / "meeting"), size := job.settings.processes)
    torch.distributed.init_process_group("nccl" if cuda else "gloo", store=store, rank=rank, world_size=size)
    try:
        result: dict[str, Any] = Training(job, head, path, rank).run()
    except StylelibError as error:
        with atomic(scratch / f"{rank}.error") as file:
            file.write_text(str(error))
        os._exit(2)  # An orderly exit could wait for the others, who are waiting for this one.
    torch.distributed.destroy_process_group()
    if rank == 0:
        np.savez(scratch / "result.npz", **result)


if __name__ == "__main__":
    _child(Path(sys.argv[1]), int(sys.argv[2]))
