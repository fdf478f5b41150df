"""Troupe's simulators as Gymnasium environments, one at a time and in batches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from troupe.adapter import INSTANT, TERMINATED, TRUNCATED, Mask, Row
from troupe.simulator import Numbers, Simulator

Info = dict[str, Any]

ONLY = np.zeros(1, int)


def next_seed(given: int | None, rng: np.random.Generator) -> int:
    """A seed that is given goes to the simulator as it is, and starts the generator of the later ones."""
    return int(rng.integers(2**63)) if given is None else given


def refuse_rendering(render_mode: str | None) -> None:
    if render_mode is not None:
        raise TypeError(f"Troupe's environments draw nothing, so render_mode must be None, not {render_mode!r}")


def refuse_options(options: Info | None, *known: str) -> None:
    unknown = set(options or {}) - set(known)
    if unknown:
        raise ValueError(f"reset has no option {min(unknown)!r}: settings are keywords of gymnasium.make")


class Env(gymnasium.Env[Row, Any]):
    """A task's simulator. The settings are its flags, as in boot="10s", and run="FOLDER" takes those of a run.

    The reward is the simulator's, less cost_weight (1) times the step's cost beyond its budget.
    An action that the mask forbids stands for the first that it allows.
    """

    def __init__(self, task: str, cost_weight: float | None = None, render_mode: str | None = None, **settings: Any) -> None:
        refuse_rendering(render_mode)
        self.simulator = Simulator(task, 1, cost_weight, settings)
        self.observation_space, self.action_space = self.simulator.spaces()
        self.setup: Info = self.simulator.greeting["setup"]

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Row, Info]:
        refuse_options(options)
        super().reset(seed=seed)
        self.simulator.reset(ONLY, [next_seed(seed, self.np_random)])
        return self.observe()

    def observe(self) -> tuple[Row, Info]:
        shown = self.simulator.shown[0].copy()
        seen = self.simulator.seen
        return shown[:seen], {"action_mask": self.simulator.allowed[0].copy(), "hints": shown[seen:]}

    def step(self, action: Any) -> tuple[Row, float, bool, bool, Info]:
        chosen = self.simulator.check(action, 1)
        forbidden = not self.simulator.allowed[0, chosen[0]]
        steps = self.simulator.step(ONLY, chosen)
        ending = int(steps.endings[0])
        observation, info = self.observe()
        info |= {"cost": float(steps.costs[0]), "budget": float(steps.budgets[0]), "instant": bool(ending & INSTANT), "forbidden": forbidden}
        return observation, float(steps.rewards[0]), bool(ending & TERMINATED), bool(ending & TRUNCATED), info

    def action_masks(self) -> Mask:
        """Return which actions are allowed, under the name that sb3-contrib looks for."""
        return np.array(self.simulator.allowed[0], bool)

    def close(self) -> None:
        self.simulator.close()


class VectorEnv(gymnasium.vector.VectorEnv[Row, Any, NDArray[Any]]):
    """Copies of an Env in one child process, which steps them all with one request.

    They go as those of gymnasium.vector.SyncVectorEnv do, in each of its modes of autoreset.
    """

    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        cost_weight: float | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self.closed = True  # until there is a program, since Gymnasium closes even what failed to be made
        refuse_rendering(render_mode)
        if num_envs < 1:
            raise ValueError(f"num_envs must be at least 1, not {num_envs}")
        self.num_envs = num_envs
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {"autoreset_mode": self.autoreset_mode}
        self.simulator = Simulator(task, num_envs, cost_weight, settings)
        self.closed = False
        self.single_observation_space, self.single_action_space = self.simulator.spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.setup: Info = self.simulator.greeting["setup"]
        self.copies = np.arange(num_envs)
        self.generators = [seeding.np_random()[0] for _ in self.copies]
        self.ended = np.zeros(num_envs, bool)  # and waiting for the next step to reset them

    def reset(self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None) -> tuple[Row, Info]:
        refuse_options(options, "reset_mask")
        seeds: Sequence[int | None] = [None] * self.num_envs
        if isinstance(seed, (int, np.integer)):
            super().reset(seed=int(seed))
            seeds = range(seed, seed + self.num_envs)
        elif seed is not None:
            seeds = seed
        if len(seeds) != self.num_envs:
            raise ValueError(f"there are {len(seeds)} seeds for {self.num_envs} environments")
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs)), bool)
        copies = self.copies[chosen]
        for i in copies:
            if seeds[i] is not None:
                self.generators[i] = seeding.np_random(seeds[i])[0]
        self.simulator.reset(copies, [next_seed(seeds[i], self.generators[i]) for i in copies])
        self.closed = False  # so that close ends a program that this has started again
        self.ended[copies] = False
        return self.observe(chosen)

    def restart(self, copies: Numbers) -> None:
        self.simulator.reset(copies, [next_seed(None, self.generators[i]) for i in copies])

    def observe(self, where: Mask) -> tuple[Row, Info]:
        shown = self.simulator.shown
        seen = self.simulator.seen
        return shown[:, :seen].copy(), infos(where, action_mask=self.simulator.allowed.copy(), hints=shown[:, seen:].copy())

    def step(self, actions: Any) -> tuple[Row, NDArray[np.float64], Mask, Mask, Info]:
        chosen = self.simulator.check(actions, self.num_envs)
        stepping = ~self.ended
        forbidden = stepping & (self.simulator.allowed[self.copies, chosen] == 0)
        amounts = np.zeros((3, self.num_envs))
        endings = np.zeros(self.num_envs, np.uint8)
        copies = self.copies[stepping]
        if len(copies):
            steps = self.simulator.step(copies, chosen[copies])
            amounts[:, copies] = steps.rewards, steps.costs, steps.budgets
            endings[copies] = steps.endings
        if len(copies) < self.num_envs:
            self.restart(self.copies[self.ended])
        ended = endings & (TERMINATED | TRUNCATED) != 0
        of_steps = {"cost": amounts[1], "budget": amounts[2], "instant": endings & INSTANT != 0, "forbidden": forbidden}
        final: Info = {}
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:
            self.ended = ended
        elif self.autoreset_mode == AutoresetMode.SAME_STEP and ended.any():
            final = self.finish(ended, of_steps)
        observations, info = self.observe(np.ones(self.num_envs, bool))
        info |= infos(stepping, **of_steps) | final
        return observations, amounts[0], endings & TERMINATED != 0, endings & TRUNCATED != 0, info

    def finish(self, ended: Mask, of_steps: Info) -> Info:
        """Start new episodes at once, and return the ends of the last."""
        observations, info = self.observe(ended)
        last = np.full(self.num_envs, None, object)
        for i in self.copies[ended]:
            last[i] = observations[i]
        self.restart(self.copies[ended])
        return infos(ended, final_obs=last, final_info=info | infos(ended, **of_steps))

    def action_masks(self) -> Mask:
        """Return which actions are allowed, a row for each copy."""
        return self.simulator.allowed.astype(bool)

    def close_extras(self, **kwargs: Any) -> None:
        self.simulator.close()


def infos(where: Mask, **items: Any) -> Info:
    """Add Gymnasium's word on which copies each item is of."""
    return items | {"_" + key: where.copy() for key in items}
