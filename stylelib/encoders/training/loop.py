"""Training that passes every batch through the backbone, in one process or several, with checkpoints."""

import math
import os
import pickle
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

import numpy as np
import torch

from stylelib import cache, devices
from stylelib.corpora.stored import StoredAuthors
from stylelib.encoders.encoder import ahead
from stylelib.encoders.training.networks import CompactNetwork, Network
from stylelib.encoders.training.recipes import Head, Job, schedule, seeded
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
        if state := cache.intact(path, lambda path: torch.load(path, "cpu", weights_only=True)):
            self.network.load_state_dict(state["weights"], strict=False)
            for part, own in zip([*self._optimisers, self._scaler], state["parts"], strict=True):
                part.load_state_dict(own)
            self._history, self._best = state["history"], state["best"]

    def run(self) -> dict[str, Any]:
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
                raise StylelibError("The device is out of memory: set or lower chunk_documents.") from None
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
        return (self._best or self._result(job.steps)) | self._history

    def backpropagate(self, encode: Any, items: list[Any], loss_of: Any, seeds: list[int]) -> float:
        """The loss of all `items`, whose gradient is left in the weights. There is a chunk for each seed.

        The loss compares every episode with every other, so it is no sum over chunks. Gradient caching (Gao
        et al., 2021) encodes all chunks without activations, differentiates the loss by the vectors, and then
        encodes each chunk again to carry its vectors' gradient into the weights.
        """
        chunks = np.array_split(np.arange(len(items)), len(seeds))

        def run(number: int) -> torch.Tensor:
            # A chunk's seed gives it the same dropout in both passes, and in whichever process it falls to.
            with seeded(seeds[number], self._device):
                return encode([items[position] for position in chunks[number]])

        # The last chunk keeps its activations. So with one chunk nothing is encoded twice.
        *earlier, last = range(self._rank, len(chunks), self._processes)
        with torch.no_grad():
            parts = {number: run(number) for number in earlier}
        kept = parts[last] = run(last)
        vectors = kept.new_zeros(len(items), kept.shape[1])
        for number, part in parts.items():
            vectors[chunks[number]] = part.detach()
        if self._processes > 1:
            torch.distributed.all_reduce(vectors)  # A sum, since `all_gather` needs equal shares.
        loss = loss_of(vectors.requires_grad_())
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

    @torch.no_grad()
    def _validate(self, step: int, *sides: StoredAuthors) -> None:
        # No larger than training's chunks, which the device is known to hold.
        size, vectors = math.ceil(2 * self._job.settings.batch_authors / self._job.chunks), []
        self.network.eval()
        for side in sides:
            chunks = np.array_split(np.arange(len(side)), math.ceil(len(side) / size))
            parts = [self.network(list(side.take(rows))) for rows in chunks]
            vectors.append(torch.nn.functional.normalize(torch.cat(parts), dim=1))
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
        parts = [part.state_dict() for part in (*self._optimisers, self._scaler)]
        state = {"weights": self.network.trained(), "history": self._history, "best": self._best}
        with atomic(self._path) as scratch, scratch.open("wb") as file:
            torch.save(state | {"parts": parts}, file)


def recall(queries: torch.Tensor, targets: torch.Tensor, k: int) -> float:
    """The share of unit `queries` whose own target ranks `k` or better. Ties share their mean rank."""
    hits = 0
    for top in range(0, len(queries), 256):
        scores = queries[top : top + 256] @ targets.T
        own = scores.diagonal(top)[:, None]
        ranks = 0.5 + ahead(scores - own).sum(dim=1)
        hits += int(((ranks <= k) & own[:, 0].isfinite()).sum())
    return hits / len(queries)


def launch(job: Job, head: Head, path: Path) -> dict[str, Any]:
    """Train in fresh interpreters: a fork fails once a GPU is in use, and `multiprocessing` under Dask."""
    processes, device = job.settings.processes, hardware(job.settings.recipe)[0].type
    if processes > (gpus := {"cuda": torch.cuda.device_count(), "mps": 1}.get(device, processes)):
        raise StylelibError(f"Each of {processes} processes needs a GPU: lower `processes` to {gpus}.")
    # The processes share a machine, so nothing need listen to the network, as torchrun's would.
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    environment = os.environ | {"GLOO_SOCKET_IFNAME": loopback, "NCCL_SOCKET_IFNAME": loopback}
    environment["OMP_NUM_THREADS"] = str(max(1, torch.get_num_threads() // processes))
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as running:
        Path(scratch, "job").write_bytes(pickle.dumps((job, head, path)))  # Only this user can write here.
        children = []
        for rank in range(processes):
            command = [sys.executable, "-P", "-m", __name__, scratch, str(rank)]
            children.append(running.enter_context(Popen(command, stdin=PIPE, env=environment)))
        while None in (codes := [child.poll() for child in children]) and not any(codes):
            time.sleep(0.1)
        for error in Path(scratch).glob("*.error"):
            raise StylelibError(error.read_text())
        if any(codes):
            raise RunFailed(f"The training processes ended with the statuses {codes}. Run again to resume.")
        return torch.load(Path(scratch, "result"), weights_only=True)


def _child(scratch: Path, rank: int) -> None:
    # The pipe closes when the parent gives up or dies. An orphan would hold its GPU for days.
    threading.Thread(target=lambda: (os.read(sys.stdin.fileno(), 1), os._exit(1)), daemon=True).start()
    job, head, path = pickle.loads((scratch / "job").read_bytes())
    if cuda := devices.device().type == "cuda":
        torch.cuda.set_device(rank)
    store = torch.distributed.FileStore(str(scratch / "meeting"), size := job.settings.processes)
    torch.distributed.init_process_group("nccl" if cuda else "gloo", store=store, rank=rank, world_size=size)
    try:
        result = Training(job, head, path, rank).run()
    except StylelibError as error:
        with atomic(scratch / f"{rank}.error") as file:
            file.write_text(str(error))
        os._exit(2)  # An orderly exit could wait for the others, who are waiting for this one.
    torch.distributed.destroy_process_group()
    if rank == 0:
        torch.save(result, scratch / "result")


if __name__ == "__main__":
    _child(Path(sys.argv[1]), int(sys.argv[2]))
