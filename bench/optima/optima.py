"""Gymnasium environments whose optimum is known. From this folder:

    learner outside --gymnasium optima:Roaming-v0 --out roaming
    policy eval roaming --gymnasium optima:Roaming-v0 --controller "python3 optima.py Roaming"
    learner outside --gymnasium optima:BlindCartPole-v0 --recurrent

As a program, it is the controller that takes an environment's best action. Each
environment raises an error if it is given an action that is masked or out of bounds.
"""

from __future__ import annotations

import json
import sys
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Info = dict[str, Any]


class Roaming(gymnasium.Env[dict[str, Floats], Any]):
    """15 users walk among 8 cells. A rate falls with the distance, and with the cell's other load."""

    USERS = 15
    SITES = np.array([(x, y) for x in (0.125, 0.375, 0.625, 0.875) for y in (0.25, 0.75)])
    STEPS = 40

    def __init__(self) -> None:
        self.action_space = spaces.MultiDiscrete([len(self.SITES)] * self.USERS)
        self.observation_space = spaces.Dict(load=spaces.Box(0, 1, (len(self.SITES),)), places=spaces.Box(0, 1, (self.USERS, 2)))

    @classmethod
    def rates(cls, load: Floats, places: Floats) -> Floats:
        squares = ((places[:, None] - cls.SITES) ** 2).sum(axis=2)
        return np.asarray(np.log2(1 + 1 / (0.02 + 8 * squares)) * (1 - load))

    @classmethod
    def best(cls, observation: Floats, allowed: Mask) -> Any:
        load, places = np.split(observation, [len(cls.SITES)])
        rates = cls.rates(load, places.reshape(-1, 2))
        return np.where(allowed.reshape(rates.shape), rates, -1).argmax(axis=1).tolist()

    def action_masks(self) -> Mask:
        return self.allowed.ravel()

    def draw(self) -> dict[str, Floats]:
        rng = self.np_random
        self.places: Floats = np.clip(self.places + rng.normal(0, 0.05, self.places.shape), 0, 1).astype(np.float32)
        self.load = rng.uniform(0, 0.6, len(self.SITES)).astype(np.float32)
        self.allowed = rng.random((self.USERS, len(self.SITES))) < 0.8
        self.allowed[np.arange(self.USERS), rng.integers(len(self.SITES), size=self.USERS)] = True
        return {"load": self.load, "places": self.places}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[dict[str, Floats], Info]:
        super().reset(seed=seed)
        self.steps = 0
        self.places = self.np_random.random((self.USERS, 2))
        return self.draw(), {}

    def step(self, action: NDArray[np.int64]) -> tuple[dict[str, Floats], float, bool, bool, Info]:
        chosen = np.arange(self.USERS), action
        if not self.allowed[chosen].all():
            raise ValueError("a user chose a cell that is masked")
        reward = float(self.rates(self.load, self.places)[chosen].mean())
        self.steps += 1
        return self.draw(), reward, self.steps == self.STEPS, False, {}


class Uplink(gymnasium.Env[Floats, dict[str, Any]]):
    """A station chooses a channel, a power that has a price, and how many slots to back off."""

    CHANNELS = 5
    STEPS = 100

    def __init__(self) -> None:
        self.action_space = spaces.Dict(
            backoff=spaces.Box(0, 500, (1,), np.int64), channel=spaces.Discrete(self.CHANNELS), power=spaces.Box(0, 4, (1,))
        )
        self.observation_space = spaces.Box(0, 200, (self.CHANNELS + 2,))

    @classmethod
    def best(cls, observation: Floats, allowed: Mask) -> Any:
        *gains, price, rivals = observation.tolist()
        channel = int(np.where(allowed, gains, -1).argmax())
        return {"backoff": [round(2 * rivals)], "channel": channel, "power": [max(1 / price - 1 / gains[channel], 0)]}

    def draw(self) -> tuple[Floats, Info]:
        rng = self.np_random
        self.state = np.array([*rng.uniform(1, 10, self.CHANNELS), rng.uniform(0.3, 1), rng.integers(5, 200)], np.float32)
        self.allowed = rng.random(self.CHANNELS) < 0.7
        self.allowed[rng.integers(self.CHANNELS)] = True
        return self.state, {"action_mask": {"channel": self.allowed}}

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        self.steps = 0
        return self.draw()

    def step(self, action: dict[str, Any]) -> tuple[Floats, float, bool, bool, Info]:
        backoff, channel, power = int(action["backoff"][0]), int(action["channel"]), float(action["power"][0])
        if not self.allowed[channel] or not 0 <= backoff <= 500 or not 0 <= power <= 4:
            raise ValueError("an action is masked, or out of its bounds")
        *gains, price, rivals = self.state.tolist()
        crowding = 2 * rivals / (backoff + 1e-9)
        success = crowding * np.exp(1 - crowding)  # as in slotted ALOHA, over its best
        reward = success * max(np.log1p(gains[channel] * power) - price * power, 0)
        self.steps += 1
        observation, info = self.draw()
        return observation, float(reward), False, self.steps == self.STEPS, info


def blind_cartpole() -> gymnasium.Env[Any, Any]:
    """Return CartPole without its two velocities."""
    return TransformObservation(gymnasium.make("CartPole-v1"), lambda o: o[::2], spaces.Box(-5, 5, (2,)))


gymnasium.register("Roaming-v0", "optima:Roaming")
gymnasium.register("Uplink-v0", "optima:Uplink")
gymnasium.register("BlindCartPole-v0", "optima:blind_cartpole")

if __name__ == "__main__":
    best = {"Roaming": Roaming.best, "Uplink": Uplink.best}[sys.argv[1]]
    for line in sys.stdin:
        question = json.loads(line)
        if "observation" in question:
            print(json.dumps({"action": best(np.array(question["observation"]), np.array(question["allowed"]))}), flush=True)
