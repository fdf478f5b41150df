"""Play a Gymnasium environment for Troupe, over version 1 of its simulator protocol.

    learner outside --simulator "python3 troupe_gymnasium.py [MODULE:]ID [KEY=VALUE...]"

Each KEY=VALUE goes to gymnasium.make, as a Python literal or else as text. To add
wrappers, import this file and call serve with a function that makes your environment.
"""

from __future__ import annotations

import ast
import functools
import importlib.util
import inspect
import itertools
import json
import math
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TextIO

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

Env = gymnasium.Env[Any, Any]
Space = gymnasium.Space[Any]
Line = dict[str, Any]
Mask = NDArray[np.bool_]

MASK_KEYS = ("action_mask", "action_masks", "actions_mask", "valid_action_mask", "legal_action_mask")
MAX_ACTIONS = 65536

# How long an environment is played at the start, to find a mask or a budget that only its steps give.
TRIAL_STEPS = 256
TRIAL_SECONDS = 2

# The ways of reading a mask.
BY_ACTION = "a truth value for each action"
BY_PART = "a truth value for each choice of each part"
FREE_BITS = "0 for a bit that must be off, 1 for one that must be on, and 2 for a free one"
FIXED_BITS = "the same, with none free"


class Refusal(Exception):
    """A limit of the environment that cannot be kept."""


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
    if choices(space):
        starts = [np.broadcast_to(getattr(leaf, "start", 0), leaf.shape or ()).ravel() for _, leaf in leaves(space)]
        words |= {"sizes": part_sizes(space), "starts": np.concatenate(starts).tolist()}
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


def part_sizes(space: Space) -> list[int]:
    """Return how many choices each value of a discrete action has."""
    sizes: list[int] = []
    for _, leaf in leaves(space):
        counts = leaf.n if isinstance(leaf, spaces.Discrete) else getattr(leaf, "nvec", 2)
        sizes += np.broadcast_to(counts, leaf.shape or ()).ravel().tolist()
    return sizes


class Misfit(ValueError):
    """A mask that is in no form that suits the actions."""


def combined(parts: list[Mask]) -> Mask:
    """Return the mask of every combination of some parts' choices, the last changing fastest."""
    return functools.reduce(lambda joint, part: np.outer(joint, part).ravel(), parts)


def is_nested(mask: Any) -> bool:
    """Say whether a mask is a sequence of masks, which need not be of one length."""
    is_sequence = isinstance(mask, (tuple, list)) or isinstance(mask, np.ndarray) and mask.dtype == object
    return is_sequence and len(mask) > 0 and not np.isscalar(mask[0])


def rows_of(mask: Any) -> list[Any]:
    """Return the innermost sequences of a nested one."""
    return [row for part in mask for row in rows_of(part)] if is_nested(mask) else [mask]


def read_mask(space: Space, sizes: list[int], mask: Any) -> tuple[Mask, str]:
    """Return whether each action of a discrete space is allowed, and how the mask was read."""
    if mask is None:
        return np.ones(math.prod(sizes), bool), BY_PART
    if isinstance(space, spaces.Dict) and isinstance(mask, Mapping):
        if not set(mask) <= set(space.spaces):
            raise Misfit(f"has the keys {list(mask)}")
        return combined([read_mask(part, part_sizes(part), mask.get(key))[0] for key, part in space.spaces.items()]), BY_PART
    if isinstance(space, spaces.Tuple) and is_nested(mask) and len(mask) == len(space):
        return combined([read_mask(part, part_sizes(part), own)[0] for part, own in zip(space, mask)]), BY_PART
    if is_nested(mask) and [np.size(row) for row in rows_of(mask)] == sizes:
        mask = np.concatenate(rows_of(mask))
    try:
        values = np.asarray(mask, dtype=float)
    except (TypeError, ValueError):
        raise Misfit("is not an array of truth values, nor has one for each part") from None
    if not (values >= 0).all():
        raise Misfit("has a value that is neither true nor false")
    allowed, several = values.ravel() > 0, len(sizes) > 1
    if isinstance(space, spaces.MultiBinary) and values.shape == space.shape:
        bits = [np.array([value != 1, value != 0]) for value in values.ravel()]
        return combined(bits), FREE_BITS if (values == 2).any() else FIXED_BITS
    if several and allowed.size == sum(sizes) and (values.ndim == 1 or set(sizes) == {values.shape[-1]}):
        return combined(np.split(allowed, np.cumsum(sizes)[:-1])), BY_PART
    if allowed.size == math.prod(sizes) and (values.squeeze().ndim <= 1 or list(values.shape) == sizes):
        return allowed, BY_ACTION
    raise Misfit(f"has the shape {values.shape}")


class MaskTap(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Keep the mask of the latest observation, which a wrapper further out may flatten or drop."""

    def __init__(self, env: Env, key: str) -> None:
        super().__init__(env)
        self.key = key
        self.latest: Any = None

    def reset(self, **arguments: Any) -> Any:
        result = self.env.reset(**arguments)
        self.latest = result[0].get(self.key)
        return result

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self.latest = result[0].get(self.key)
        return result


def tap_masks(env: Env, taps: list[MaskTap]) -> Env:
    """Put a tap on each layer of an environment that makes an observation with a mask."""
    if isinstance(env, gymnasium.Wrapper):
        is_inherited = env.observation_space is env.env.observation_space
        env.env = tap_masks(env.env, taps)
        if is_inherited:
            return env
    for key in MASK_KEYS:
        if isinstance(env.observation_space, spaces.Dict) and key in env.observation_space.spaces:
            taps.append(MaskTap(env, key))
            return taps[-1]
    return env


def needs_arguments(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    except ValueError:  # it is written in C, and has no signature
        return False
    return False


class Copy:
    """One copy of an environment, and the masks that it gives."""

    def __init__(self, env: Env) -> None:
        self.taps: list[MaskTap] = []
        self.env = tap_masks(env, self.taps)
        self.sizes = part_sizes(env.action_space) if choices(env.action_space) else []
        self.allowed: Mask | None = None  # the episode's latest
        self.readings: set[tuple[str, str]] = set()  # where each mask so far was, and how it was read
        self.attributes: list[str] = []

    def reset(self, seed: int) -> tuple[Any, Line]:
        observation, info = self.env.reset(seed=seed)
        self.attributes = [key for key in MASK_KEYS if self.env.has_wrapper_attr(key) and not self.is_helper(key)]
        self.allowed = None
        self.take_masks(info)
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Line]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if not terminated and not truncated:  # or else no action follows, and there need be no mask
            self.take_masks(info)
        return observation, float(reward), bool(terminated), bool(truncated), info

    def is_helper(self, key: str) -> bool:
        """Say whether an attribute is a switch, or works out the mask of any state, as Taxi's action_mask(state) does."""
        attribute = self.env.get_wrapper_attr(key)
        return isinstance(attribute, bool) or key != "action_masks" and callable(attribute) and needs_arguments(attribute)

    def masks(self, info: Line) -> Iterator[tuple[str, Any]]:
        for key in MASK_KEYS:
            if key in info:
                yield f"info[{key!r}]", info[key]
        for tap in self.taps:
            yield f"observation[{tap.key!r}]", tap.latest
        for key in self.attributes:
            attribute = self.env.get_wrapper_attr(key)
            yield (f"{key}()", attribute()) if callable(attribute) else (f"env.{key}", attribute)

    def take_masks(self, info: Line) -> None:
        """Allow what every mask does. If there is none, the episode's latest still holds."""
        fitting, misfits = [], []
        for source, mask in self.masks(info):
            if mask is None:
                continue
            if not self.sizes:
                raise Refusal(f"{source} is a mask, and continuous actions cannot keep one: make them discrete, or remove it")
            try:
                allowed, how = read_mask(self.env.action_space, self.sizes, mask)
            except Misfit as misfit:
                misfits.append(f"{source} {misfit}")
                continue
            fitting.append(allowed)
            self.readings.add((source, how))
        if fitting:
            self.allowed = functools.reduce(np.logical_and, fitting)
        # A wrapper that changes the actions, and gives their mask, leaves one within that no longer fits.
        if misfits and (not fitting or self.env.action_space is self.env.unwrapped.action_space):
            by_part = f", or {sum(self.sizes)} for the parts' choices in turn" if len(self.sizes) > 1 else ""
            raise Refusal(f"{misfits[0]}, and a mask of {self.env.action_space} needs {math.prod(self.sizes)} truth values{by_part}")


def amount(info: Line, key: str) -> float:
    """Return a step's cost or budget, which is 0 if it is left out."""
    value = info.get(key)
    try:
        return 0.0 if value is None else float(np.asarray(value).item())
    except (TypeError, ValueError):
        raise Refusal(f"info[{key!r}] must be one number, not {value!r:.60}") from None


class Copies:
    """Copies of an environment, by number."""

    def __init__(self, make: Callable[[], Env], name: str) -> None:
        first = make()
        self.make = make
        self.space = first.observation_space
        actions, self.meaning = describe_actions(first.action_space)
        self.actions: int = actions["actions"]
        name = name or (first.spec.id if first.spec else type(first.unwrapped).__name__)
        self.greeting = {"troupe": 1, "name": name, "observations": spaces.flatdim(self.space), **actions}
        self.greeting |= describe_form(first.action_space) | describe_layout(self.space)
        self.copies = {0: Copy(first)}
        self.masked = False
        self.constrained = False
        if self.actions <= MAX_ACTIONS:  # or else Troupe refuses the greeting
            self.greeting |= self.find_limits(self.copies[0])

    def try_out(self, copy: Copy) -> set[str]:
        """Play a copy for a moment, and return the keys of its steps' info."""
        keys: set[str] = set()
        rng = np.random.default_rng(0)
        deadline = time.monotonic() + TRIAL_SECONDS
        for step in range(TRIAL_STEPS):
            if not copy.sizes:
                action: Any = np.zeros(self.actions, np.float32)
            elif copy.allowed is None:
                action = int(rng.integers(self.actions))
            elif copy.allowed.any():
                action = int(rng.choice(np.flatnonzero(copy.allowed)))
            else:
                raise Refusal("a mask allows no action, before the episode has ended")
            _, _, terminated, truncated, info = copy.step(self.meaning(action))
            keys |= {key for key in ("cost", "budget") if info.get(key) is not None}
            if time.monotonic() > deadline:
                break
            if terminated or truncated:
                copy.reset(2 * step + 2)  # odd seeds are the evaluation's
        return keys

    def find_limits(self, copy: Copy) -> Line:
        """Find out whether there is a mask or a constraint, and return the first line's words on them."""
        _, first_info = copy.reset(0)
        is_masked_at_reset = copy.allowed is not None
        keys = self.try_out(copy)
        self.masked = bool(copy.readings)
        self.constrained = "budget" in keys
        if "budget" in first_info and keys == {"cost"}:
            raise Refusal("info['budget'] comes from reset alone: give each step its share of it, beside info['cost']")
        ways = {how for _, how in copy.readings}
        if FIXED_BITS in ways and FREE_BITS not in ways:
            raise Refusal("a mask with one value for each bit leaves no choice, since 1 forces a bit on: "
                          "write 2 for a bit that is free, or give each bit two truth values, for off and on")

        notes = [f"the mask is {source}, read as {how}" for source, how in sorted(copy.readings) if how != FIXED_BITS]
        if self.masked and not is_masked_at_reset:
            notes.append("reset gives no mask, so an episode may take any action until a step gives one")
        if keys == {"cost"}:
            notes.append("info['cost'] comes with no info['budget'], so nothing limits it: give both for a constraint")
        if keys == {"budget"}:
            notes.append("info['budget'] has come with no info['cost'] so far, and a step without one costs 0")
        is_ambiguous = len(copy.sizes) > 1 and sum(copy.sizes) == self.actions
        return {"masked": self.masked, "mask_by_part": is_ambiguous and BY_PART in ways, "notes": notes}

    def answer(self, request: Line) -> Line:
        reply: Line = {}

        def add(**items: Any) -> None:
            for key, item in items.items():
                reply.setdefault(key, []).append(item)

        for i, number in enumerate(request["copies"]):
            if number not in self.copies:
                self.copies[number] = Copy(self.make())
            copy = self.copies[number]
            if request["do"] == "reset":
                observation, _ = copy.reset(request["seeds"][i])
            else:
                observation, reward, terminated, truncated, info = copy.step(self.meaning(request["actions"][i]))
                add(rewards=reward, terminated=terminated, truncated=truncated)
                if self.constrained:
                    add(costs=amount(info, "cost"), budgets=amount(info, "budget"))
                elif info.get("budget") is not None:
                    raise Refusal("info['budget'] has come too late to be kept: give it in every step, as 0 where there is none")
            flat = observation if isinstance(self.space, spaces.Box) else spaces.flatten(self.space, observation)
            add(observations=np.asarray(flat, dtype=float).ravel().tolist())
            if self.masked:
                add(allowed=[True] * self.actions if copy.allowed is None else copy.allowed.tolist())
            elif copy.allowed is not None:
                raise Refusal(f"the mask in {min(copy.readings)[0]} has come too late to be kept: give one from reset on, even if it allows everything")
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
        for copy in copies.copies.values():
            copy.env.close()
    except Refusal as refusal:
        out.write(json.dumps({"error": str(refusal)}) + "\n")
        sys.exit(1)
    except Exception as error:  # noqa: BLE001 - whatever the environment raises is reported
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
