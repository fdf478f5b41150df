"""Steps a second of Troupe's environments from Python, with random actions and the resets that fall due.

    python bench/python/steps.py [SECONDS]
"""

import sys
import time

import gymnasium
import numpy as np
import troupe


def measure(name: str, copies: int, seconds: float) -> tuple[float, float]:
    """Return the steps a second, and the seconds that it took to make the environment."""
    started = time.perf_counter()
    env = gymnasium.make(name) if copies == 1 else gymnasium.make_vec(name, copies)
    assert isinstance(env.unwrapped, (troupe.Env, troupe.VectorEnv))
    env.reset(seed=1)
    making = time.perf_counter() - started
    actions = np.random.default_rng(1).integers(env.unwrapped.simulator.actions, size=(1000, copies))
    calls = 0
    started = time.perf_counter()
    while time.perf_counter() - started < seconds:
        ended = env.step(actions[calls % len(actions)])[3]
        calls += 1
        if copies == 1 and ended:
            env.reset()
    took = time.perf_counter() - started
    env.close()
    return calls * copies / took, making


def main() -> None:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 3
    for task in "UPF", "Migration", "Embedding":
        for copies in 1, 16, 256:
            rate, making = measure(f"troupe/{task}-v0", copies, seconds)
            print(f"{task:10} {copies:4} at a time: {rate:10,.0f} steps/s, after {making:.2f} s to start", flush=True)


if __name__ == "__main__":
    main()
