"""A training's checkpoint: one safetensors file, as Accelerate's own are pickles."""

import json
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from stylelib.errors import StylelibError
from stylelib.files import atomic


@dataclass
class History:
    """A loss for each step so far, each validation's step and recall, and the best one's result."""

    losses: list[float] = field(default_factory=list)
    validation: list[tuple[int, float]] = field(default_factory=list)
    best: dict[str, torch.Tensor] = field(default_factory=dict)


class Checkpoints:
    """Saves and restores `weights`, the optimisers' moments, the loss scale, if any, and the history.

    Batches and dropout follow from the seed and the step, so there is no random state to keep.
    """

    def __init__(
        self, path: Path, seconds: float, weights: dict[str, torch.Tensor], optimisers: list[Any], scaler: Any
    ) -> None:
        self._path, self._seconds = path, seconds
        self._weights, self._optimisers, self._scaler = weights, optimisers, scaler
        self._due = time.monotonic() + seconds

    def save_if_due(self, history: History) -> None:
        if time.monotonic() < self._due:
            return
        tensors = {f"weights/{name}": value for name, value in self._weights.items()}
        tensors |= {f"best/{name}": value for name, value in history.best.items()}
        for number, optimiser in enumerate(self._optimisers):
            for position, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number} {position}/{name}": torch.as_tensor(state[name]) for name in state}
        scale = self._scaler.state_dict() if self._scaler else None
        notes = {"losses": history.losses, "validation": history.validation, "scale": scale}
        with atomic(self._path) as scratch:
            on_cpu = {name: value.detach().cpu().contiguous() for name, value in tensors.items()}
            save_file(on_cpu, scratch, {"notes": json.dumps(notes)})
        self._due = time.monotonic() + self._seconds

    def restore(self) -> History:
        """Put the last checkpoint in place, if there is one."""
        if not self._path.exists():
            return History()
        groups, notes = self._read()
        with torch.no_grad():
            for name, value in groups.pop("weights").items():
                self._weights[name].copy_(value)
        best = groups.pop("best", {})
        for number, optimiser in enumerate(self._optimisers):
            prefix = f"{number} "
            own = {int(key.removeprefix(prefix)): groups[key] for key in groups if key.startswith(prefix)}
            for state in own.values():
                state["step"] = state["step"].item()  # SparseAdam counts with a plain number.
            optimiser.load_state_dict(optimiser.state_dict() | {"state": own})
        if self._scaler:
            self._scaler.load_state_dict(notes["scale"])
        return History(notes["losses"], [(step, recall) for step, recall in notes["validation"]], best)

    def _read(self) -> tuple[dict[str, dict[str, torch.Tensor]], dict[str, Any]]:
        groups: dict[str, dict[str, torch.Tensor]] = {}
        try:
            with safe_open(self._path, "pt") as file:
                for key in file.keys():  # noqa: SIM118 (it is no dict)
                    group, _, name = key.partition("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
                return groups, json.loads(file.metadata()["notes"])
        except SafetensorError:
            raise StylelibError(
                f"The checkpoint {self._path} is damaged: delete it, and this training will start again."
            ) from None
