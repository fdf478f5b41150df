"""Agents that are trained in Python, and then set in the tasks' tables."""

import json
import shlex
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import stable_baselines3
import torch
import troupe
from stable_baselines3.common.env_util import make_vec_env


def run(program, *arguments):
    done = subprocess.run([troupe.programs.find(program), *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def mean_reward(agent):
    envs = gymnasium.make_vec("troupe/UPF-v0", 8)
    observations, _ = envs.reset(seed=100)
    rewards = []
    for _ in range(300):
        observations, reward, *_ = envs.step(agent.predict(observations)[0])
        rewards.append(reward)
    return np.mean(rewards)


@pytest.mark.filterwarnings("ignore:.*render_mode")
def test_stable_baselines3_learns_on_upf_with_no_glue():
    torch.set_num_threads(1)
    stable_baselines3.PPO("MlpPolicy", gymnasium.make("troupe/UPF-v0", boot="10s"), n_steps=64).learn(64)

    envs = make_vec_env("troupe/UPF-v0", 8, seed=1)
    agent = stable_baselines3.PPO("MlpPolicy", envs, n_steps=128, batch_size=256, gamma=0.9, gae_lambda=0.8, seed=1)
    before = mean_reward(agent)
    after = mean_reward(agent.learn(40_000))
    assert before < 0 and after > before / 3, (before, after)


# It takes the action whose row has the highest prior or, for upf, keeps some slots spare.
AGENT = """import sys, numpy, troupe
def agent(observation, mask):
    assert observation.shape == (int(sys.argv[1]),)
    if len(observation) == 11:
        return 1 if observation[2] < 1.5 else 2 if observation[2] > 2.5 else 0
    return numpy.where(mask, observation.reshape(len(mask), -1)[:, 0], -numpy.inf).argmax()
troupe.control(agent)"""


@pytest.mark.parametrize(("name", "training", "column", "least", "most"), [
    ("UPF", "upf --steps 1 --envs 16 --no-baselines --decide-every 30s --session 2m --boot 30s --slots 800", "blocking", 0, 0.2),
    ("Migration", "migration --steps 1 --nodes 8 --slots 400 --no-ablation --forecast-rounds 1 --horizon 16", "violated", 0, 0.1),
    ("Embedding", "embedding --steps 400 --nodes 20 --length 50 --streams 2", "accepted", 0.3, 1),
])
def test_an_agent_goes_into_the_table(tmp_path, name, training, column, least, most):
    folder = str(tmp_path / "run")
    run("learner", *training.split(), "--workers", "1", "--json", "--out", folder)
    with gymnasium.make(f"troupe/{name}-v0", run=folder) as env:
        controller = shlex.join([sys.executable, "-c", AGENT, str(env.observation_space.shape[0])])
    table = run("policy", "eval", folder, "--json", "--controller", controller, "--controller-timeout", "2m")["results"]
    yours = next(row for row in table if row["method"] == "yours")
    assert least <= yours[column] <= most, yours
