"""An environment that gives its mask, cost and budget in any of the ways that people do."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

PAIR = spaces.MultiDiscrete([2, 3])
FIRST = np.array([0, 1], np.int8)
SECOND = np.array([1, 0, 1], np.int8)
MIXED = spaces.Dict(host=spaces.Discrete(3), share=spaces.Box(0, 1, (1,)), window=spaces.Box(16, 17, (1,), np.int32))

# Each action space, with a mask of it.
FORMS: dict[str, tuple[gymnasium.Space[Any], Any]] = {
    "discrete": (spaces.Discrete(3), SECOND),
    "concatenated": (PAIR, np.concatenate([FIRST, SECOND])),
    "tuple": (PAIR, (FIRST, SECOND)),
    "lists": (PAIR, [[False, True], [True, False, True]]),
    "joint": (PAIR, [1, 0, 0, 0, 1, 0]),
    "grid": (PAIR, np.array([[1, 0, 0], [0, 1, 0]])),
    "rows": (spaces.MultiDiscrete([3, 3]), np.array([[1, 0, 0], [0, 1, 1]])),
    "square": (spaces.MultiDiscrete([2, 2]), [1, 0, 1, 1]),
    "bits": (spaces.MultiBinary(2), np.array([2, 0], np.int8)),
    "dict": (spaces.Dict(a=spaces.Discrete(2), b=spaces.Discrete(3)), {"b": SECOND, "a": FIRST}),
    "partial": (spaces.Tuple([spaces.Discrete(2), spaces.Discrete(2)]), (None, FIRST)),
    "mixed": (MIXED, SECOND),
    "window": (MIXED, {"window": FIRST}),
    "subnet": (spaces.Discrete(4), [255, 255, 255, 0]),
    "short": (PAIR, [1, 1]),
    "logits": (spaces.Discrete(2), [0, -np.inf]),
    "fixed": (spaces.MultiBinary(3), SECOND),
    "continuous": (spaces.Box(0, 1, (1,)), [1]),
}


class Limited(gymnasium.Env[Any, Any]):
    def __init__(self, form: str, where: str, costs: str, key: str) -> None:
        self.action_space, self.mask = FORMS[form]
        self.where = where
        self.costs = costs
        self.key = key
        self.steps = 0
        self.observation_space = spaces.Box(0, 1, (1,))
        if where in ("observation", "flattened"):
            self.observation_space = spaces.Dict({key: spaces.MultiBinary(len(self.mask)), "seen": spaces.Box(0, 1, (1,))})
        if where == "method":
            self.action_masks = self.mask_while_running

    def mask_while_running(self) -> Any:
        if self.steps == 3:
            raise IndexError("the episode is over")
        return self.mask

    def observe(self) -> Any:
        seen = np.zeros(1, np.float32)
        return {self.key: self.mask, "seen": seen} if isinstance(self.observation_space, spaces.Dict) else seen

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self.steps = 0
        info: dict[str, Any] = {self.key: self.mask} if self.where in ("info", "reset") else {}
        if self.costs == "episode":
            info["budget"] = 9
        return self.observe(), info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.steps += 1
        over = self.steps == 3
        info: dict[str, Any] = {self.key: self.mask} if self.where in ("info", "step") and not over else {}
        if self.costs in ("cost", "last", "episode"):
            info["cost"] = 2
        if self.costs == "budget" or self.costs == "last" and over:
            info["budget"] = 3
        return self.observe(), 0.0, over, False, info


def make(form: str = "discrete", where: str = "", costs: str = "", key: str = "action_mask") -> gymnasium.Env[Any, Any]:
    env = Limited(form, where, costs, key)
    return gymnasium.wrappers.FlattenObservation(env) if where == "flattened" else env


gymnasium.register("Limited-v0", make, disable_env_checker=True)
