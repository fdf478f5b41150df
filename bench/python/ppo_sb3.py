"""Stable-Baselines3's PPO on CartPole-v1, with the settings of "learner outside". It prints one line of JSON.

Every set-up has fused Adam and no checks of distributions. The clock starts after the imports and a round of warm-up.
"""

import argparse
import json
import time
from typing import Any

import gymnasium as gym
import numpy as np
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecEnv,
    VecMonitor,
)

HORIZON = 128


class BatchedCartPole(VecEnv):
    """Gymnasium's NumPy-batched CartPole behind SB3's same-step-reset interface."""

    def __init__(self, n: int, seed: int) -> None:
        self.env = gym.make_vec("CartPole-v1", n, vectorization_mode="vector_entry_point")
        self.first_seed = seed
        super().__init__(n, self.env.single_observation_space, self.env.single_action_space)

    def reset(self) -> Any:
        return self.env.reset(seed=self.first_seed)[0]

    def step_async(self, actions: Any) -> None:
        self.actions = actions

    def step_wait(self) -> Any:
        env = self.env
        obs, reward, terminated, truncated, _ = env.step(self.actions)
        done = terminated | truncated
        infos = [{} for _ in range(self.num_envs)]
        for i in np.flatnonzero(done):
            infos[i] = {"terminal_observation": obs[i].copy(), "TimeLimit.truncated": not terminated[i]}
            obs[i] = env.state[:, i] = env.np_random.uniform(env.low, env.high, 4)
            env.steps[i], env.prev_done[i] = 0, False
        return obs, reward, done, infos

    def get_attr(self, name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.env, name)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        self.env.close()

    def set_attr(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError

    env_method = set_attr


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vector", choices=["batched", "dummy", "subprocess"])
    for flag in "--threads", "--steps", "--envs", "--epochs", "--minibatch":
        parser.add_argument(flag, type=int, required=True)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.distributions.Distribution.set_default_validate_args(False)
    if args.vector == "batched":
        env = VecMonitor(BatchedCartPole(args.envs, 1))
    else:
        env = make_vec_env("CartPole-v1", args.envs, seed=1, vec_env_cls=DummyVecEnv if args.vector == "dummy" else SubprocVecEnv)
    model = sb3.PPO(
        "MlpPolicy", env, n_steps=HORIZON, batch_size=args.minibatch, n_epochs=args.epochs, ent_coef=0.01,
        learning_rate=0.001, seed=1, device="cpu", policy_kwargs={"optimizer_kwargs": {"eps": 1e-5, "fused": True}},
    )
    model.learn(args.envs * HORIZON)
    warm = model.num_timesteps
    started = time.perf_counter()
    model.learn(args.steps, reset_num_timesteps=False)
    print(json.dumps({"steps": model.num_timesteps - warm, "seconds": time.perf_counter() - started}))


if __name__ == "__main__":
    main()
