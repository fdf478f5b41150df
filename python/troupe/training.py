"""Train on a Gymnasium environment, with "learner outside"."""

from __future__ import annotations

import functools
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import gymnasium

from troupe import adapter, environments, programs
from troupe.policy import Policy

# What each actor's Python runs, with the file that has the arguments of serve.
SERVE = "import pickle, sys, troupe; troupe.serve(**pickle.load(open(sys.argv[1], 'rb')))"


def train(env: str | adapter.Env | Callable[[], adapter.Env], *, quiet: bool = False, **settings: Any) -> Policy:
    """Train PPO, and return the policy.

    env is an environment, its ID or a function that makes one. The actors play copies of it.
    The settings are the flags of "learner outside", as in steps=200_000, recurrent=True or out="run".
    Its log goes to standard error, unless quiet.
    """
    if isinstance(env, gymnasium.vector.VectorEnv):
        raise TypeError("train takes one environment, and makes the copies itself: give their number as envs=N")
    make_vector = None
    if isinstance(env, str):
        registered = gymnasium.registry.get(env, env)
        make_vector = functools.partial(adapter.make_batch, registered, {})
        env = functools.partial(gymnasium.make, registered)
    one = env if isinstance(env, gymnasium.Env) else env()
    try:
        with tempfile.TemporaryDirectory(prefix="troupe-") as folder:
            command = own_simulator(one) or pickled(env, Path(folder, "environment.pickle"), name=name_of(one), make_vector=make_vector)
            results = learn(["outside", "--json", *programs.flags({"simulator": command, **settings})], Path(folder, "results.json"), quiet)
        policy = Policy(results["run"], one)
    finally:
        if one is not env:
            one.close()
    policy.results = results
    return policy


def shell_line(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def name_of(env: adapter.Env) -> str:
    """Return a registered environment's ID and its plain settings, so that a run resumes under no others."""
    if env.spec is None:
        return ""
    plain = {key: value for key, value in env.spec.kwargs.items() if isinstance(value, (str, int, float))}
    return " ".join([env.spec.id, *(f"{key}={value!r}" for key, value in sorted(plain.items()))])


def own_simulator(env: adapter.Env) -> str | None:
    """Return the command of one of our environments that nothing has changed. It needs no Python between,
    and the trainer keeps its constraint itself, in place of the default price."""
    while isinstance(env, (gymnasium.wrappers.OrderEnforcing, gymnasium.wrappers.PassiveEnvChecker)):
        env = env.env
    if type(env) is not environments.Env or env.simulator.is_priced or env.simulator.folder != os.getcwd():
        return None
    return shell_line([programs.find("policy"), *env.simulator.arguments])


def pickled(env: adapter.Env | Callable[[], adapter.Env], path: Path, **arguments: Any) -> str:
    """Write what makes copies of an environment to a file, with any other arguments of serve, and return the command that plays them."""
    try:
        make = functools.partial(cloudpickle.loads, cloudpickle.dumps(env)) if isinstance(env, gymnasium.Env) else env
        path.write_bytes(cloudpickle.dumps({"make": make, **arguments}))
    except (TypeError, cloudpickle.pickle.PicklingError) as error:
        raise TypeError(f"the actors need copies of the environment, and it cannot be pickled ({error}): give train a function that makes one") from error
    return shell_line([sys.executable, "-c", SERVE, str(path)])


def learn(arguments: list[str], output: Path, quiet: bool) -> adapter.Line:
    """Run learner to its end, and return its results."""
    variables = {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "0"),  # sets of strings get one order
        "OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", "1"),  # and each actor one core
    }
    said = []
    with output.open("wb") as out, programs.start("learner", arguments, variables, stdin=subprocess.DEVNULL, stdout=out, stderr=subprocess.PIPE) as learner:
        assert learner.stderr
        try:
            for text in learner.stderr:
                said.append(text.decode(errors="replace").rstrip())
                if not quiet:
                    print(said[-1], file=sys.stderr)
        except BaseException:
            learner.terminate()  # on which it writes a checkpoint
            learner.communicate()
            raise
        if learner.wait() != 0:
            raise programs.failure(learner, said)
    results: adapter.Line = json.loads(output.read_bytes())
    return results
