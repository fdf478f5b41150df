"""Troupe from Python. Importing the package registers its environments with Gymnasium.

    env = gymnasium.make("troupe/UPF-v0", boot="10s")   # our simulators, for your agent
    troupe.control(agent)                               # your agent, in our table
    policy = troupe.train(env)                          # our trainer, for your environment

The simulators and the trainer are the Go programs, in child processes.
"""

import gymnasium

from troupe.adapter import serve
from troupe.controller import control
from troupe.environments import Env, VectorEnv
from troupe.policy import Policy
from troupe.programs import Error
from troupe.training import train

__all__ = ["Env", "Error", "Policy", "VectorEnv", "control", "serve", "train"]

for _name, _task in {"UPF": "upf", "Migration": "migration", "Embedding": "embedding"}.items():
    gymnasium.register(f"troupe/{_name}-v0", "troupe:Env", vector_entry_point="troupe:VectorEnv", kwargs={"task": _task})
