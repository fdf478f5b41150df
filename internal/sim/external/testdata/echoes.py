"""Environments that show the action that they were given, and print as they go."""

import os
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

ACTIONS: dict[str, gymnasium.Space[Any]] = {
    "discrete": spaces.Discrete(3, start=-1),
    "multi": spaces.MultiDiscrete([2, 3], start=[1, 10]),
    "binary": spaces.MultiBinary(3),
    "nested": spaces.Dict(a=spaces.Discrete(2), b=spaces.Tuple([spaces.Discrete(3)])),
    "box": spaces.Box(np.array([[0.0, -4.0]]), np.array([[0.1, 8.0]]), dtype=np.float64),
    "boxes": spaces.Tuple([spaces.Box(0, 1, ()), spaces.Box(2, 4, (1,))]),
    "unbounded": spaces.Box(-np.inf, np.inf, (1,)),
    "whole": spaces.Box(15, 1023, (2,), np.int32),
    "mixed": spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 1, (1,))]),
}


class Echo(gymnasium.Env[Any, Any]):
    def __init__(self, kind: str, reward: float = 0, fail: bool = False) -> None:
        self.action_space = self.observation_space = ACTIONS[kind]
        self.reward, self.fail = reward, fail

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self.action_space.seed(seed)
        return self.action_space.sample(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        print("from Python", flush=True)
        os.write(1, b"from C\n")
        if self.fail or not self.action_space.contains(action):
            raise ValueError(f"no such action: {action}")
        return action, float(self.reward), False, True, {"cost": 2, "budget": 3}


gymnasium.register("Echo-v0", "echoes:Echo", disable_env_checker=True)
