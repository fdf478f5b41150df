"""Race "learner outside --gymnasium CartPole-v1" against Stable-Baselines3, in turn, with the same settings.

    python bench/python/race.py [--steps N] [--turns N] [--subprocess]

Run it with a Python that has both Stable-Baselines3 and the troupe package. A short trial picks the
peer's fastest set-up for each shape, among them Gymnasium's batched form of the environment. Troupe plays the
plain form, and then that one with --vector. The rates leave out each side's start and our evaluation.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from troupe import programs

SHAPES = {
    "the defaults of learner outside": {"envs": 32, "epochs": 10, "minibatch": 256},
    "large minibatches": {"envs": 64, "epochs": 4, "minibatch": 2048},
}
TRIAL_STEPS = 32_768


def rate(command: list[str], **settings: object) -> float:
    result = json.loads(subprocess.run(command + programs.flags(settings), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=True).stdout)
    return float(result["steps"] / result["seconds"])


def ours(**settings: object) -> float:
    with tempfile.TemporaryDirectory() as folder:
        learner = [programs.find("learner"), "outside", "--json"]
        return rate(learner, gymnasium="CartPole-v1", python=sys.executable, episodes=2, out=Path(folder, "run"), **settings)


def theirs(**settings: object) -> float:
    return rate([sys.executable, str(Path(__file__).with_name("ppo_sb3.py"))], **settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=500_000)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--subprocess", action="store_true", help="also try a process for each of the peer's environments, which takes gigabytes")
    args = parser.parse_args()
    vectors = ["batched", "dummy"] + ["subprocess"] * args.subprocess
    setups = [{"vector": vector, "threads": threads} for vector in vectors for threads in sorted({1, os.cpu_count() or 1})]
    for name, shape in SHAPES.items():
        trials = [theirs(steps=TRIAL_STEPS, **shape, **setup) for setup in setups]
        best = setups[trials.index(max(trials))]
        print(f"{name}, {shape}")
        for setup, trial in zip(setups, trials):
            print(f"  Stable-Baselines3 with {setup}: {trial:,.0f} steps/s", flush=True)
        plain_ratios, vector_ratios = [], []
        for _ in range(args.turns):
            peer = theirs(steps=args.steps, **shape, **best)
            plain = ours(steps=args.steps, **shape)
            vector = ours(steps=args.steps, vector=True, **shape)
            plain_ratios.append(plain / peer)
            vector_ratios.append(vector / peer)
            print(f"  Troupe {plain:,.0f} steps/s, with --vector {vector:,.0f}, Stable-Baselines3 {peer:,.0f}", flush=True)
        print(f"  the median ratio is {statistics.median(plain_ratios):.2f}, and {statistics.median(vector_ratios):.2f} with --vector")


if __name__ == "__main__":
    main()
