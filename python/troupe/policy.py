"""A trained policy, behind "policy act"."""

from __future__ import annotations

import itertools
import json
import os
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from troupe import adapter, programs


class Policy:
    """The policy of a run of "learner outside", for an environment with the spaces of the one given.

    policy(observation, mask) returns the most probable action, as the environment's step takes it.
    """

    def __init__(self, run: str | os.PathLike[str], env: adapter.Env) -> None:
        self.run = Path(run).absolute()
        self.results: adapter.Line = {}  # what "learner --json" printed, if train made this policy
        self.child = programs.Child(["act", str(self.run)])
        trained = self.child.greeting["simulator"]
        if not fits(trained, env):
            self.close()
            raise ValueError(f"{run} was trained on other spaces than {env.observation_space} and {env.action_space}")
        self.is_masked: bool = trained.get("masked", False)
        self.is_recurrent: bool = self.child.greeting["recurrent"]
        self.memory: list[float] = []
        self.allowed: adapter.Mask | None = None  # the episode's latest

        self.flat_shape = (gymnasium.spaces.flatdim(env.observation_space),)
        self.flatten = adapter.flattener(env.observation_space)
        # A mask whose length does not tell its form is written part by part.
        self.actions = adapter.Actions(env.action_space, joint="parts" not in trained and not trained.get("mask_by_part"))
        self.actions.masked = [i for i, part in enumerate(trained.get("parts", [])) if part["kind"] == "choice" or part.get("masked")] or self.actions.masked
        self.form = adapter.form(env.action_space, itertools.count())
        self.reader = adapter.MaskReader(self.actions)
        self.reader.is_settled = True

    def reset(self) -> None:
        """Forget the episode. A recurrent policy needs this whenever the environment is reset."""
        self.memory = []
        self.allowed = None

    def __call__(self, observation: Any, mask: Any = None, *, info: adapter.Line | None = None) -> Any:
        """A mask may also be in the info or the observation. If an info has none, the episode's latest holds."""
        is_flat = isinstance(observation, np.ndarray) and observation.dtype == np.float32 and observation.shape == self.flat_shape
        row = observation if is_flat else self.flatten(observation).ravel()
        if not np.isfinite(row).all():
            raise ValueError("the observation has a number that is not finite")
        request: adapter.Line = {"observation": row.tolist()}
        if self.is_masked:
            request["allowed"] = self.read_masks(observation, mask, info).tolist()
        elif mask is not None:
            raise ValueError("the policy was trained without a mask, and cannot keep one")
        if self.is_recurrent:
            request["memory"] = self.memory
        if not self.child.is_running():
            self.child = programs.Child(["act", str(self.run)])
        answer = json.loads(self.child.ask(adapter.line(request)))
        if "error" in answer:
            raise ValueError(answer["error"])
        self.memory = answer.get("memory", [])
        return self.actions.build(np.array(values_of(answer["action"], self.form)))

    def read_masks(self, observation: Any, mask: Any, info: adapter.Line | None) -> adapter.Mask:
        masks = itertools.chain([("", "the mask", mask)], adapter.masks_in("info", info), adapter.masks_in("observation", observation))
        try:
            allowed = self.reader.read(masks, has_own_actions=mask is not None)
        except adapter.Refusal as refusal:
            raise ValueError(str(refusal)) from None
        if allowed is not None:
            self.allowed = allowed
        if self.allowed is None or allowed is None and info is None:
            raise ValueError("the policy was trained with a mask: give it as the second argument, or an info that has it as info=info")
        return self.allowed

    def close(self) -> None:
        """End the child process. The next call starts it again."""
        self.child.close()


def bounds_of(trained: adapter.Line) -> list[tuple[float, float]]:
    """Return the least and the most of each value of an action, given a policy's description of its simulator."""
    if "parts" in trained:
        return [(part["low"], part["high"]) for part in trained["parts"]]
    count = trained["actions"]
    if trained.get("continuous"):
        return list(zip(trained.get("low", [-1] * count), trained.get("high", [1] * count)))
    sizes = trained.get("sizes", [count])
    return [(start, start + size - 1) for start, size in zip(trained.get("starts", [0] * len(sizes)), sizes)]


def fits(trained: adapter.Line, env: adapter.Env) -> bool:
    """Say whether a policy takes an environment's observations, and gives its actions."""
    bounds = np.array([(part.low, part.high) for part in adapter.parts_of(env.action_space)], np.float32)
    lengths = trained["observations"], trained["observations"] - trained.get("hints", 0)
    return gymnasium.spaces.flatdim(env.observation_space) in lengths and np.array_equal(bounds, np.array(bounds_of(trained), np.float32))


def values_of(action: Any, form: Any) -> list[float]:
    """Return the values of an action in JSON, in the order of its space."""
    if isinstance(form, dict):
        return [value for key, part in form.items() for value in values_of(action[key], part)]
    if isinstance(form, list):
        return [value for own, part in zip(action, form, strict=True) for value in values_of(own, part)]
    return [action]
