"""Play a Gymnasium environment for Troupe, over version 1 of its simulator protocol.

    learner outside --simulator "python3 troupe_gymnasium.py [MODULE:]ID [KEY=VALUE...]"

Each KEY=VALUE goes to gymnasium.make, as a Python literal or else as text. To add
wrappers, import this file and call serve with a function that makes your environment.
"""

from __future__ import annotations

import ast
import importlib.util
import itertools
import json
import math
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any, TextIO

import gymnasium
import numpy as np
from gymnasium import spaces

Env = gymnasium.Env[Any, Any]
Space = gymnasium.Space[Any]
Line = dict[str, Any]


def choices(space: Space) -> tuple[int, Callable[[int], Any]] | None:
    """Return how many actions a discrete space has and what each number stands for."""
    if isinstance(space, spaces.Discrete):
        start = int(space.start)
        return int(space.n), lambda i: start + i
    if isinstance(space, (spaces.MultiDiscrete, spaces.MultiBinary)):
        sizes = np.broadcast_to(getattr(space, "nvec", 2), space.shape).ravel().tolist()
        first = getattr(space, "start", 0)
        return math.prod(sizes), lambda i: (np.reshape(np.unravel_index(i, sizes), space.shape) + first).astype(space.dtype)
    if isinstance(space, (spaces.Tuple, spaces.Dict)):
        named = space.spaces if isinstance(space, spaces.Dict) else dict(enumerate(space.spaces))
        parts = [part for part in map(choices, named.values()) if part]
        if len(parts) == len(named):
            counts = [count for count, _ in parts]

            def combine(i: int) -> Any:
                values = [meaning(int(j)) for (_, meaning), j in zip(parts, np.unravel_index(i, counts))]
                return dict(zip(named, values)) if isinstance(space, spaces.Dict) else tuple(values)

            return math.prod(counts), combine
    return None


def is_continuous(space: Space) -> bool:
    if isinstance(space, (spaces.Tuple, spaces.Dict)):
        return all(map(is_continuous, space.values() if isinstance(space, spaces.Dict) else space))
    return isinstance(space, spaces.Box) and np.issubdtype(space.dtype, np.floating) and space.is_bounded()


def leaves(space: Space, path: str = "observation") -> Iterator[tuple[str, Space]]:
    """Yield the spaces within Tuples and Dicts, in the order in which they are flattened."""
    if isinstance(space, (spaces.Tuple, spaces.Dict)):
        for key, part in space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces):
            yield from leaves(part, f"{path}[{key!r}]")
    else:
        yield path, space


def form(space: Space, positions: Iterator[int]) -> Any:
    """Return an action with each value's position in its place."""
    if isinstance(space, spaces.Dict):
        return {str(key): form(part, positions) for key, part in space.spaces.items()}
    if isinstance(space, spaces.Tuple):
        return [form(part, positions) for part in space.spaces]
    shape = space.shape or ()
    return np.reshape([next(positions) for _ in range(math.prod(shape))], shape).tolist()


def describe_form(space: Space) -> Line:
    """Say how env.step takes an action, unless it is a number from 0 or a flat list of floats."""
    if isinstance(space, spaces.Discrete) and space.start == 0 or isinstance(space, spaces.Box) and len(space.shape) == 1:
        return {}
    words: Line = {"form": form(space, itertools.count())}
    for _, leaf in leaves(space):
        if not isinstance(leaf, spaces.Box):
            sizes = leaf.n if isinstance(leaf, spaces.Discrete) else getattr(leaf, "nvec", 2)
            for key, values in ("sizes", sizes), ("starts", getattr(leaf, "start", 0)):
                words.setdefault(key, []).extend(np.broadcast_to(values, leaf.shape or ()).ravel().tolist())
    return words


def describe_layout(space: Space) -> Line:
    """Say what each number of an observation is, unless the environment gives a flat list."""
    if isinstance(space, (spaces.Box, spaces.MultiBinary)) and len(space.shape) == 1:
        return {}
    parts, end = [], 0
    for path, leaf in leaves(space):
        start, end = end, end + spaces.flatdim(leaf)
        how = "row by row" if len(leaf.shape or ()) > 1 else "as it is"
        if isinstance(leaf, spaces.Discrete):
            how = f"one-hot from {leaf.start}"
        elif isinstance(leaf, spaces.MultiDiscrete):
            how = f"each value one-hot, with sizes {leaf.nvec.ravel().tolist()} from {leaf.start.ravel().tolist()}"
        elif not isinstance(leaf, (spaces.Box, spaces.MultiBinary)):
            how = f"a flattened {type(leaf).__name__}"
        parts.append(f"[{start}:{end}] is {path}, {how}")
    text = "Give gymnasium.spaces.flatten(env.observation_space, observation), in which " + "; ".join(parts)
    return {"layout": text + "." if len(text) < 4000 else text[:4000] + "..."}


def describe_actions(space: Space) -> tuple[Line, Callable[[Any], Any]]:
    """Return the first line's words on actions, and what turns Troupe's into the space's."""
    if discrete := choices(space):
        return {"actions": discrete[0]}, discrete[1]
    flat = spaces.flatten_space(space)
    if not is_continuous(space) or not isinstance(flat, spaces.Box):
        raise TypeError(f"actions must be all discrete, or all floats with finite bounds, not {space}: add an ActionWrapper")
    words = {"actions": flat.low.size, "continuous": True, "low": flat.low.tolist(), "high": flat.high.tolist()}
    return words, lambda values: spaces.unflatten(space, np.minimum(np.maximum(values, flat.low), flat.high))


def mask_of(env: Env, info: Line) -> list[bool] | None:
    if "action_mask" in info:
        return [bool(allowed) for allowed in info["action_mask"]]
    if env.has_wrapper_attr("action_masks"):
        return [bool(allowed) for allowed in env.get_wrapper_attr("action_masks")()]
    return None


class Copies:
    """Copies of an environment, by number."""

    def __init__(self, make: Callable[[], Env], name: str) -> None:
        first = make()
        self.make, self.envs, self.space = make, {0: first}, first.observation_space
        actions, self.meaning = describe_actions(first.action_space)
        self.masked = isinstance(first.action_space, spaces.Discrete) and mask_of(first, first.reset(seed=0)[1]) is not None
        name = name or (first.spec.id if first.spec else type(first.unwrapped).__name__)
        self.greeting = {"troupe": 1, "name": name, "observations": spaces.flatdim(self.space), "masked": self.masked, **actions}
        self.greeting |= describe_form(first.action_space) | describe_layout(self.space)

    def answer(self, request: Line) -> Line:
        reply: Line = {}

        def add(**items: Any) -> None:
            for key, item in items.items():
                reply.setdefault(key, []).append(item)

        for i, number in enumerate(request["copies"]):
            if number not in self.envs:
                self.envs[number] = self.make()
            env = self.envs[number]
            if request["do"] == "reset":
                observation, info = env.reset(seed=request["seeds"][i])
            else:
                observation, reward, terminated, truncated, info = env.step(self.meaning(request["actions"][i]))
                add(rewards=float(reward), terminated=bool(terminated), truncated=bool(truncated))
                if "budget" in info:
                    add(costs=float(info["cost"]), budgets=float(info["budget"]))
            flat = observation if isinstance(self.space, spaces.Box) else spaces.flatten(self.space, observation)
            add(observations=np.asarray(flat, dtype=float).ravel().tolist())
            if self.masked:
                add(allowed=mask_of(env, info))
        return reply


def take_stdout() -> TextIO:
    """Keep standard output for the protocol. Whatever else is printed, by C too, goes to standard error."""
    ours = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    return ours


def serve(make: Callable[[], Env], name: str = "") -> None:
    """Answer Troupe until it has no more to ask. The learner and its actors must agree on the name."""
    out = take_stdout()
    try:
        copies = Copies(make, name)
        out.write(json.dumps(copies.greeting) + "\n")
        for line in sys.stdin:
            out.write(json.dumps(copies.answer(json.loads(line))) + "\n")
        for env in copies.envs.values():
            env.close()
    except Exception as error:
        traceback.print_exc()
        place = traceback.extract_tb(error.__traceback__)[-1]
        out.write(json.dumps({"error": f"{type(error).__name__}: {error} ({os.path.basename(place.filename)} line {place.lineno})"}) + "\n")
        sys.exit(1)


def literal(text: str) -> Any:
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
    except (ValueError, SyntaxError):
        return text


if __name__ == "__main__":
    if len(sys.argv) < 2 or not all("=" in word for word in sys.argv[2:]):
        sys.exit("give an environment's ID, and then any settings as KEY=VALUE")
    if ":" in sys.argv[1] and not importlib.util.find_spec(sys.argv[1].split(":")[0].split(".")[0]):
        sys.path.append(os.getcwd())  # only for a module that is named and not installed
    settings = {key: literal(value) for key, value in (word.split("=", 1) for word in sys.argv[2:])}
    serve(lambda: gymnasium.make(sys.argv[1], **settings), " ".join(sys.argv[1:]))
