"""Copies of one of Troupe's simulators, behind "policy simulate"."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

from troupe import adapter, programs

Numbers = NDArray[np.integer[Any]]

# Most agents read nothing but the reward, and with no price on the cost they learn to block every request.
COST_WEIGHT = 1.0


class Steps(NamedTuple):
    """What came of an action in each of some copies."""

    rewards: NDArray[np.float64]
    costs: NDArray[np.float64]
    budgets: NDArray[np.float64]
    endings: NDArray[np.uint8]


class Simulator:
    """Keeps what each copy shows. It starts the program again at the first reset after a fault, a fork or unpickling."""

    def __init__(self, task: str, copies: int, cost_weight: float | None, settings: Mapping[str, Any]) -> None:
        self.is_priced = bool(cost_weight)  # by the user
        self.cost_weight = COST_WEIGHT if cost_weight is None else cost_weight
        if not 0 <= self.cost_weight < math.inf:
            raise ValueError(f"cost_weight must be 0 or more, not {cost_weight}")
        run = settings.get("run")
        self.arguments = ["simulate", task if run is None else os.path.abspath(run), *programs.flags({**settings, "run": None})]
        self.folder = os.getcwd()
        self.child: programs.Child | None = programs.Child(self.arguments, self.folder)
        self.greeting = self.child.greeting
        if self.greeting["name"] != task:
            self.close()
            raise programs.Error(f"{run} is a run of {self.greeting['name']}, and this environment is that of {task}")
        self.actions: int = self.greeting["actions"]
        self.seen: int = self.greeting["observations"] - self.greeting.get("hints", 0)
        self.shown = np.zeros((copies, self.greeting["observations"]), np.float32)  # the hints come last
        self.allowed = np.ones((copies, self.actions), np.int8)
        self.running = np.zeros(copies, bool)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"child": None, "running": np.zeros_like(self.running)}

    def spaces(self) -> tuple[gymnasium.spaces.Box, gymnasium.spaces.Discrete[np.int64]]:
        most = float(np.finfo(np.float32).max)
        return gymnasium.spaces.Box(-most, most, (self.seen,), np.float32), gymnasium.spaces.Discrete(self.actions)

    def close(self) -> None:
        if self.child:
            self.child.close()

    def ask(self, kind: bytes, copies: Numbers, values: NDArray[Any]) -> bytes:
        assert self.child
        body = self.child.ask(adapter.frame(kind, copies.astype("<i4").tobytes(), values.tobytes()))
        if body.startswith(b'{"error"'):
            self.close()
            raise programs.Error(json.loads(body)["error"])
        return body

    def show(self, copies: Numbers, body: bytes, first: int) -> None:
        """Take the observations from some byte of an answer on, and the masks from its end."""
        count = len(copies)
        self.shown[copies] = np.frombuffer(body, "<f4", count * self.shown.shape[1], first).reshape(count, -1)
        if self.greeting.get("masked"):
            self.allowed[copies] = np.frombuffer(body, np.int8, offset=len(body) - count * self.actions).reshape(count, -1)

    def reset(self, copies: Numbers, seeds: list[int]) -> None:
        if not self.child or not self.child.is_running():
            self.running[:] = False
            self.child = programs.Child(self.arguments, self.folder)
        if len(copies):
            self.show(copies, self.ask(adapter.RESET, copies, np.array([seed % 2**64 for seed in seeds], "<u8")), 0)
            self.running[copies] = True

    def check(self, actions: Any, count: int) -> Numbers:
        """Return some actions as a flat array, or raise before any has been taken."""
        chosen = np.asarray(actions).ravel()
        if chosen.size != count or chosen.dtype.kind not in "iu" or chosen.min() < 0 or chosen.max() >= self.actions:
            raise ValueError(f"step needs {'a whole number' if count == 1 else f'{count} whole numbers'} from 0 to {self.actions - 1}, not {actions!r:.80}")
        return chosen

    def step(self, copies: Numbers, actions: Numbers) -> Steps:
        if not self.child or not self.child.is_running() or not self.running[copies].all():
            raise gymnasium.error.ResetNeeded("there is no episode in progress: call reset")
        count = len(copies)
        body = self.ask(adapter.STEP, copies, actions.astype("<f4"))
        lists = 3 if self.greeting.get("constrained") else 1
        amounts = np.zeros((3, count))
        amounts[:lists] = np.frombuffer(body, "<f8", lists * count).reshape(lists, count)
        self.show(copies, body, 8 * lists * count)
        endings = np.frombuffer(body, np.uint8, count, count * (8 * lists + 4 * self.shown.shape[1]))
        self.running[copies] = endings & (adapter.TERMINATED | adapter.TRUNCATED) == 0
        rewards, costs, budgets = amounts
        if self.cost_weight:
            rewards -= self.cost_weight * (costs - budgets)
        return Steps(rewards, costs, budgets, endings)
