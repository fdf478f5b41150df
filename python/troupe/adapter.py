"""Play a Gymnasium environment for Troupe, over its simulator protocol.

    learner outside --simulator "python3 troupe_gymnasium.py [MODULE:]ID [KEY=VALUE...]"

Each KEY=VALUE goes to gymnasium.make, as a Python literal or else as text. To add
wrappers, import this file and call serve with a function that makes your environment.

The programs have this one file built in, so it imports nothing else of the package.
"""

from __future__ import annotations

import ast
import functools
import importlib.util
import inspect
import itertools
import json
import math
import numbers
import os
import struct
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector.utils import concatenate, create_empty_array, iterate
from numpy.typing import NDArray

Env = gymnasium.Env[Any, Any]
VectorEnv = gymnasium.vector.VectorEnv[Any, Any, Any]
Space = gymnasium.Space[Any]
Line = dict[str, Any]
Mask = NDArray[np.bool_]
Row = NDArray[np.float32]

MASK_KEYS = ("action_mask", "action_masks", "actions_mask", "valid_action_mask", "legal_action_mask", "avail_actions", "mask")
# These also name other things, such as a subnet's mask. They count only if they have the form of one for the actions.
LOOSE_KEYS = ("avail_actions", "mask")
MAX_ACTIONS = 65536
FLOAT32 = np.dtype("<f4")

# A frame starts with a zero, its kind and the length of the rest.
HEADER = struct.Struct("<BcxxI")
RESET, STEP, ANSWER = b"r", b"s", b"a"
BATCH_RESET, BATCH_STEP = b"R", b"S"
TERMINATED, TRUNCATED, INSTANT = 1, 2, 4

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


class Misfit(ValueError):
    """A mask that is in no form that suits the actions."""


class Surprise(Refusal):
    """A mask that changes how the environment must be described. That can be done only at the start."""


def frame(kind: bytes, *arrays: bytes) -> bytes:
    body = b"".join(arrays)
    return HEADER.pack(0, kind, len(body)) + body


def receive(stream: BinaryIO) -> tuple[bytes, bytes]:
    """Return the kind and the body of the next frame. A line has no kind, and at the end there is no body either."""
    first = stream.read(1)
    if first != b"\0":
        return b"", first + stream.readline()
    header = first + stream.read(HEADER.size - 1)
    if len(header) == HEADER.size:
        _, kind, length = HEADER.unpack(header)
        body = stream.read(length)
        if len(body) == length:
            return kind, body
    return b"", b""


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


class Part(NamedTuple):
    """One value of an action."""

    kind: str  # choice, whole or real
    low: float
    high: float

    @property
    def size(self) -> int:
        return int(self.high - self.low) + 1


def parts_of(space: Space) -> list[Part]:
    """Return the values of an action, in the order in which it is flattened."""
    parts: list[Part] = []
    for _, leaf in leaves(space):
        if isinstance(leaf, (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)):
            kind = "choice"
            low = np.broadcast_to(getattr(leaf, "start", 0), leaf.shape or ()).astype(int)
            high = low + np.asarray(leaf.n if isinstance(leaf, spaces.Discrete) else getattr(leaf, "nvec", 2), int) - 1
        elif isinstance(leaf, spaces.Box) and leaf.is_bounded():
            kind = "real" if np.issubdtype(leaf.dtype, np.floating) else "whole"
            low, high = leaf.low.astype(float), leaf.high.astype(float)
        else:
            raise TypeError(f"actions must be discrete, or numbers with finite bounds, not {leaf}: add an ActionWrapper")
        parts += [Part(kind, *bounds) for bounds in zip(np.ravel(low).tolist(), np.ravel(high).tolist())]
    return parts


def members(space: spaces.Dict | spaces.Tuple) -> dict[Any, Space]:
    return dict(space.spaces) if isinstance(space, spaces.Dict) else dict(enumerate(space.spaces))


def count_values(space: Space) -> int:
    return sum(math.prod(leaf.shape or ()) for _, leaf in leaves(space))


def builder(space: Space, first: int = 0) -> Callable[[NDArray[Any]], Any]:
    """Return what makes an action, as step takes it, of a row that has its values from some position on."""
    if isinstance(space, (spaces.Dict, spaces.Tuple)):
        builders = {}
        for key, member in members(space).items():
            builders[key] = builder(member, first)
            first += count_values(member)
        if isinstance(space, spaces.Dict):
            return lambda row: {key: build(row) for key, build in builders.items()}
        return lambda row: tuple(build(row) for build in builders.values())
    if isinstance(space, spaces.Discrete):
        return lambda row: int(row[first])
    own = slice(first, first + count_values(space))
    shape = space.shape or ()
    if isinstance(space, spaces.Box) and space.dtype == np.float64:
        # By way of the shortest decimal, which is what policy serve answers.
        low, high = space.low, space.high
        return lambda row: np.asarray(np.clip(row[own].astype(str).astype(float).reshape(shape), low, high))
    return lambda row: row[own].astype(space.dtype).reshape(shape)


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


class Piece(NamedTuple):
    """What a mask says of some parts."""

    parts: Sequence[int]
    allowed: Mask
    how: str  # BY_ACTION for several parts has a value for each of their combinations


class Actions:
    """An action space, as Troupe is told of it."""

    def __init__(self, space: Space, joint: bool) -> None:
        self.space = space
        self.parts = parts_of(space)
        self.build = builder(space)
        kinds = {part.kind for part in self.parts}
        self.is_discrete = kinds == {"choice"}
        self.is_continuous = kinds == {"real"}
        self.is_joint = self.is_discrete and (joint or len(self.parts) == 1)  # an action is one number
        self.sizes = [part.size for part in self.parts]
        self.masked = [i for i, part in enumerate(self.parts) if part.kind == "choice"]  # the parts that a mask covers

    def mask_length(self) -> int:
        return math.prod(self.sizes) if self.is_joint else sum(self.sizes[i] for i in self.masked)

    def describe(self) -> Line:
        """Return the first line's words on them."""
        lows = [part.low for part in self.parts]
        words: Line
        if self.is_joint:
            words = {"actions": math.prod(self.sizes)}
            if isinstance(self.space, spaces.Discrete) and self.space.start == 0:
                return words
            words |= {"sizes": self.sizes, "starts": lows}
        elif self.is_continuous:
            words = {"actions": len(lows), "continuous": True, "low": lows, "high": [part.high for part in self.parts]}
        else:
            masked = set(self.masked)
            words = {"parts": [part._asdict() | {"masked": part.kind == "whole" and i in masked} for i, part in enumerate(self.parts)]}
        if self.is_joint or len(self.space.shape or ()) != 1:
            words["form"] = form(self.space, itertools.count())
        return words

    def spell(self, number: int) -> Any:
        """Return the action that a number stands for. The last part changes fastest."""
        return self.build(np.add(np.unravel_index(number, self.sizes), [part.low for part in self.parts]))

    def read(self, values: bytes) -> list[Any]:
        """Return the actions of a frame."""
        if not self.is_joint:
            return [self.build(row) for row in np.frombuffer(values, "<f4").reshape(-1, len(self.parts))]
        chosen = struct.unpack(f"<{len(values) // 4}f", values)
        if isinstance(self.space, spaces.Discrete):
            start = int(self.parts[0].low)
            return [start + int(number) for number in chosen] if start else list(map(int, chosen))
        return [self.spell(int(number)) for number in chosen]

    def draw(self, allowed: Mask | None, rng: np.random.Generator) -> Any:
        """Return an allowed action at random, with any real number in the middle of its range."""

        def pick(mask: Mask) -> int:
            if not mask.any():
                raise Refusal("a mask allows no action, before the episode has ended")
            return int(rng.choice(np.flatnonzero(mask)))

        if allowed is None:
            allowed = np.ones(self.mask_length(), bool)
        if self.is_joint:
            return self.spell(pick(allowed))
        row = [(part.low + part.high) / 2 for part in self.parts]
        for i, mask in zip(self.masked, self.split(self.masked, allowed)):
            row[i] = self.parts[i].low + pick(mask)
        return self.build(np.array(row))

    def split(self, parts: Sequence[int], allowed: Mask) -> list[Mask]:
        return np.split(allowed, np.cumsum([self.sizes[i] for i in parts], dtype=int)[:-1])

    def read_mask(self, mask: Any) -> tuple[Mask, str]:
        """Return a mask as Troupe takes it, and how it was read."""
        pieces = self.pieces(self.space, range(len(self.parts)), mask)
        how = pieces[0].how if len(pieces) == 1 and len(pieces[0].parts) >= len(self.masked) else BY_PART
        if len(pieces) == 1 and list(pieces[0].parts) == self.masked and self.is_joint == (how == BY_ACTION):
            return pieces[0].allowed, how
        by_part = {i: np.ones(self.sizes[i], bool) for i in self.masked}
        for piece in pieces:
            if piece.how == BY_ACTION and len(piece.parts) > 1:
                self.join()
                by_part |= {i: np.ones(1, bool) for i in piece.parts} | {piece.parts[0]: piece.allowed}
            else:
                self.cover(piece.parts)
                by_part |= zip(piece.parts, self.split(piece.parts, piece.allowed))
        masks = list(by_part.values())
        return combined(masks) if self.is_joint else np.concatenate([np.ones(0, bool), *masks]), how

    def join(self) -> None:
        """Make an action one choice among all the combinations, which is the only way to keep a mask of them."""
        if self.is_joint:
            return
        if not self.is_discrete or math.prod(self.sizes) > MAX_ACTIONS:
            raise Refusal(f"a mask has a value for each combination of some parts, which can be kept only for discrete actions with at most {MAX_ACTIONS}: give one for each part")
        self.is_joint = True
        raise Surprise("a mask of the parts' combinations has come too late to be kept: give it in that form from reset on")

    def cover(self, parts: Sequence[int]) -> None:
        """Give whole numbers their place in the mask."""
        if not set(parts) <= set(self.masked):
            self.masked = sorted({*self.masked, *parts})
            raise Surprise("a mask of a whole number has come too late to be kept: give one from reset on, even if it allows everything")

    def pieces(self, space: Space, own: range, mask: Any) -> list[Piece]:
        """Read the mask of a space that has some of the parts."""
        if mask is None:
            return []
        if isinstance(space, spaces.Dict) and isinstance(mask, Mapping):
            if not set(mask) <= set(space.spaces):
                raise Misfit(f"has the keys {list(mask)}")
            mask = [mask.get(key) for key in space.spaces]
        elif not (isinstance(space, spaces.Tuple) and is_nested(mask) and len(mask) == len(space)):
            return [self.piece(space, own, mask)]
        pieces = []
        for member, its_mask in zip(members(space).values(), mask):
            count = count_values(member)
            pieces += self.pieces(member, own[:count], its_mask)
            own = own[count:]
        return pieces

    def piece(self, space: Space, own: range, mask: Any) -> Piece:
        """Read a mask that is one array, or a row for each part."""
        countable = [i for i in own if self.parts[i].kind != "real"]
        sizes = [self.sizes[i] for i in countable]
        if not sizes:
            raise Misfit("is a mask, and continuous actions cannot keep one: make them discrete, or remove it")
        if is_nested(mask) and [np.size(row) for row in rows_of(mask)] == sizes:
            mask = np.concatenate(rows_of(mask))
        try:
            values = np.asarray(mask, dtype=float)
        except (TypeError, ValueError):
            raise Misfit("is not an array of truth values, nor has one for each part") from None
        if not (values >= 0).all():
            raise Misfit("has a value that is neither true nor false")
        allowed = values.ravel() > 0
        if isinstance(space, spaces.MultiBinary) and values.shape == space.shape:
            bits = np.stack([values.ravel() != 1, values.ravel() != 0], axis=1).ravel()
            return Piece(own, bits, FREE_BITS if (values == 2).any() else FIXED_BITS)
        if len(own) > 1:
            for parts in countable, [i for i in own if self.parts[i].kind == "choice"]:
                lengths = [self.sizes[i] for i in parts]
                if parts and allowed.size == sum(lengths) and (values.ndim == 1 or set(lengths) == {values.shape[-1]}):
                    return Piece(parts, allowed, BY_PART)
        if len(countable) == len(own) and allowed.size == math.prod(sizes) and (values.squeeze().ndim <= 1 or list(values.shape) == sizes):
            return Piece(own, allowed, BY_ACTION)
        need = f"{sum(sizes)} truth values"
        if len(own) > 1:
            need += " for the parts' choices in turn"
        if len(countable) == len(own) > 1 and math.prod(sizes) <= MAX_ACTIONS:
            need += f", or {math.prod(sizes)} for their combinations"
        raise Misfit(f"has the shape {values.shape}, and a mask of {space} needs {need}")


def has_flags(mask: Any) -> bool:
    """Say whether something holds nothing but 0, 1 and the 2 of a free bit."""
    if isinstance(mask, Mapping):
        return all(map(has_flags, mask.values()))
    if is_nested(mask):
        return all(map(has_flags, mask))
    return mask is None or bool(np.isin(mask, (0, 1, 2)).all())


def flattener(space: Space) -> Callable[[Any], Row]:
    """Return what makes an observation the numbers that a policy sees."""
    if isinstance(space, spaces.Box):
        return lambda observation: np.asarray(observation, FLOAT32)
    return lambda observation: np.asarray(spaces.flatten(space, observation), np.float32)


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
            env = MaskTap(env, key)
            taps.append(env)
    return env


def without_checks(env: Env) -> Env:
    """Take out the wrappers that only look for mistakes, which the first copy has been through."""
    if type(env) in (gymnasium.wrappers.OrderEnforcing, gymnasium.wrappers.PassiveEnvChecker):
        assert isinstance(env, gymnasium.Wrapper)
        return without_checks(env.env)
    if isinstance(env, gymnasium.Wrapper):
        env.env = without_checks(env.env)
    return env


def needs_arguments(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    except ValueError:  # it is written in C, and has no signature
        return False
    return False


class MaskReader:
    """Makes one mask of all that an environment gives."""

    def __init__(self, actions: Actions) -> None:
        self.actions = actions
        self.readings: set[tuple[str, str]] = set()  # where each mask so far was, and how it was read
        self.passed_over: dict[str, str] = {}  # what has one of the LOOSE_KEYS and is no mask, and why not
        self.is_settled = False  # whether Troupe has been told of the masks

    def read(self, masks: Iterator[tuple[str, str, Any]], has_own_actions: bool = True) -> Mask | None:
        """Allow what every mask does, given each one's key, place and value."""
        fitting, misfits = [], []
        for key, source, mask in masks:
            if mask is None or source in self.passed_over:
                continue
            try:
                allowed, how = self.read_loose(mask) if key in LOOSE_KEYS else self.actions.read_mask(mask)
            except Misfit as misfit:
                if key in LOOSE_KEYS and not self.is_settled:
                    self.passed_over[source] = str(misfit)
                    raise Surprise(source) from None
                if key not in LOOSE_KEYS or any(source == known for known, _ in self.readings):
                    misfits.append(f"{source} {misfit}")
                continue
            fitting.append(allowed)
            self.readings.add((source, how))
        # A wrapper that changes the actions, and gives their mask, leaves one within that no longer fits.
        if misfits and (not fitting or has_own_actions):
            raise Refusal(misfits[0])
        return functools.reduce(np.logical_and, fitting) if fitting else None

    def read_loose(self, mask: Any) -> tuple[Mask, str]:
        if not has_flags(mask):
            raise Misfit("has a value that is neither true nor false")
        return self.actions.read_mask(mask)


def masks_in(name: str, holder: Any) -> Iterator[tuple[str, str, Any]]:
    """Yield the masks in an info or an observation."""
    if isinstance(holder, Mapping):
        for key in MASK_KEYS:
            if key in holder:
                yield key, f"{name}[{key!r}]", holder[key]


class Copy:
    """One copy of an environment, and the masks that it gives."""

    def __init__(self, env: Env, reader: MaskReader) -> None:
        self.taps: list[MaskTap] = []
        self.env = tap_masks(env, self.taps)
        self.reader = reader
        self.has_own_actions = env.action_space is env.unwrapped.action_space
        self.allowed: Mask | None = None  # the episode's latest
        self.attributes: list[str] = []
        self.info: Line = {}

    def reset(self, seed: int) -> Any:
        observation, self.info = self.env.reset(seed=seed)
        self.attributes = [key for key in MASK_KEYS if self.env.has_wrapper_attr(key) and self.is_mask(key)]
        self.allowed = None
        self.take_masks()
        return observation

    def step(self, action: Any) -> tuple[Any, Any, int]:
        """Return the observation, the reward and how the step ended."""
        observation, reward, terminated, truncated, self.info = self.env.step(action)
        if terminated or truncated:  # no action follows, so there need be no mask
            return observation, reward, TERMINATED * bool(terminated) + TRUNCATED * bool(truncated)
        if self.info or self.taps or self.attributes:
            self.take_masks()
        return observation, reward, 0

    def is_mask(self, key: str) -> bool:
        """Rule out a switch, a field that is just called mask, and what works out the mask of any state, as Taxi's action_mask(state) does."""
        attribute = self.env.get_wrapper_attr(key)
        if callable(attribute):
            return key == "action_masks" or not needs_arguments(attribute)
        return key != "mask" and not isinstance(attribute, bool)

    def masks(self) -> Iterator[tuple[str, str, Any]]:
        yield from masks_in("info", self.info)
        for tap in self.taps:
            yield tap.key, f"observation[{tap.key!r}]", tap.latest
        for key in self.attributes:
            attribute = self.env.get_wrapper_attr(key)
            yield (key, f"{key}()", attribute()) if callable(attribute) else (key, f"env.{key}", attribute)

    def take_masks(self) -> None:
        """If there is no mask, the episode's latest still holds."""
        allowed = self.reader.read(self.masks(), self.has_own_actions)
        if allowed is not None:
            self.allowed = allowed

    def metrics(self) -> dict[str, float]:
        """Return the finite numbers of the last step's info["metrics"]."""
        given = self.info.get("metrics")
        pairs = given.items() if isinstance(given, Mapping) else ()
        return {str(name): float(x) for name, x in pairs if isinstance(x, (numbers.Real, np.bool_)) and math.isfinite(x)}


def amount(info: Line, key: str) -> float:
    """Return a step's cost or budget, which is 0 if it is left out."""
    value = info.get(key)
    try:
        return 0.0 if value is None else float(np.asarray(value).item())
    except (TypeError, ValueError):
        raise Refusal(f"info[{key!r}] must be one number, not {value!r:.60}") from None


class Copies:
    """Copies of an environment, by number."""

    def __init__(self, make: Callable[[], Env], name: str, joint: bool) -> None:
        first = make()
        self.make = make
        space = first.observation_space
        self.flatten = flattener(space)
        self.observations = spaces.flatdim(space)
        self.actions = Actions(first.action_space, joint)
        self.reader = MaskReader(self.actions)
        self.copies = {0: Copy(first, self.reader)}
        self.masked = False
        self.constrained = False
        is_small = self.actions.mask_length() <= MAX_ACTIONS  # or else Troupe refuses the greeting
        limits = self.find_limits(self.copies[0]) if is_small else {}
        self.everything = b"\1" * self.actions.mask_length() if self.masked else b""
        self.greeting = {
            "troupe": 1,
            "name": name or (first.spec.id if first.spec else type(first.unwrapped).__name__),
            "observations": self.observations,
            "binary": True,
            "has_metrics": True,
            **self.actions.describe(),
            **describe_layout(space),
            **limits,
        }

    def try_out(self, copy: Copy) -> tuple[set[str], bool]:
        """Play a copy for a moment. Return which of cost and budget its steps give, and whether reset gives a mask."""
        self.reader.readings.clear()
        copy.reset(0)
        is_masked_at_reset = copy.allowed is not None
        has_first_budget = "budget" in copy.info
        keys: set[str] = set()
        rng = np.random.default_rng(0)
        deadline = time.monotonic() + TRIAL_SECONDS
        for step in range(TRIAL_STEPS):
            _, _, ended = copy.step(self.actions.draw(copy.allowed, rng))
            keys |= {key for key in ("cost", "budget") if copy.info.get(key) is not None}
            if time.monotonic() > deadline:
                break
            if ended:
                copy.reset(2 * step + 2)  # odd seeds are the evaluation's
        if has_first_budget and keys == {"cost"}:
            raise Refusal("info['budget'] comes from reset alone: give each step its share of it, beside info['cost']")
        return keys, is_masked_at_reset

    def find_limits(self, copy: Copy) -> Line:
        """Find out whether there is a mask or a constraint, and return the first line's words on them."""
        while not self.reader.is_settled:
            try:
                keys, is_masked_at_reset = self.try_out(copy)
                self.reader.is_settled = True
            except Surprise:
                continue  # what it showed has been taken in
        readings = self.reader.readings
        self.masked = bool(readings) and self.actions.mask_length() > 0
        self.constrained = "budget" in keys
        ways = {how for _, how in readings}
        if FIXED_BITS in ways and FREE_BITS not in ways:
            raise Refusal("a mask with one value for each bit leaves no choice, since 1 forces a bit on: "
                          "write 2 for a bit that is free, or give each bit two truth values, for off and on")

        notes = [f"the mask is {source}, read as {how}" for source, how in sorted(readings) if how != FIXED_BITS]
        notes += [f"{source} is not kept as a mask: it {why}" for source, why in self.reader.passed_over.items()]
        if self.masked and not is_masked_at_reset:
            notes.append("reset gives no mask, so an episode may take any action until a step gives one")
        if keys == {"cost"}:
            notes.append("info['cost'] comes with no info['budget'], so nothing limits it: give both for a constraint")
        if keys == {"budget"}:
            notes.append("info['budget'] has come with no info['cost'] so far, and a step without one costs 0")
        sizes = self.actions.sizes
        is_ambiguous = self.actions.is_joint and len(sizes) > 1 and sum(sizes) == math.prod(sizes)
        return {"masked": self.masked, "constrained": self.constrained, "mask_by_part": is_ambiguous and BY_PART in ways, "notes": notes}

    def mask(self, copy: Copy) -> bytes:
        """Return that of a copy that has given one."""
        assert copy.allowed is not None
        if not self.masked and copy.allowed.size:
            raise Refusal(f"the mask in {min(self.reader.readings)[0]} has come too late to be kept: give one from reset on, even if it allows everything")
        return copy.allowed.tobytes()

    def join(self, observations: list[bytes]) -> bytes:
        if wrong := set(map(len, observations)) - {4 * self.observations}:
            raise Refusal(f"an observation has {min(wrong) // 4} numbers, and the observation space {self.observations}")
        return b"".join(observations)

    def reset(self, body: bytes) -> bytes:
        count = len(body) // 12
        values = struct.unpack(f"<{count}i{count}Q", body)
        observations, masks = [], []
        for number, seed in zip(values[:count], values[count:]):
            if number not in self.copies:
                self.copies[number] = Copy(without_checks(self.make()), self.reader)
            copy = self.copies[number]
            observations.append(self.flatten(copy.reset(seed)).tobytes())
            masks.append(self.everything if copy.allowed is None else self.mask(copy))
        return frame(ANSWER, self.join(observations), *masks)

    def step(self, body: bytes) -> bytes:
        count = len(body) // (8 if self.actions.is_joint else 4 + 4 * len(self.actions.parts))
        rewards, costs, budgets, observations, endings, masks = [], [], [], [], [], []
        for number, action in zip(struct.unpack_from(f"<{count}i", body), self.actions.read(body[4 * count :])):
            copy = self.copies[number]
            observation, reward, ending = copy.step(action)
            rewards.append(float(reward))
            observations.append(self.flatten(observation).tobytes())
            endings.append(ending)
            masks.append(self.everything if copy.allowed is None else self.mask(copy))
            if self.constrained:
                costs.append(amount(copy.info, "cost"))
                budgets.append(amount(copy.info, "budget"))
            elif copy.info.get("budget") is not None:
                raise Refusal("info['budget'] has come too late to be kept: give it in every step, as 0 where there is none")
        amounts = rewards + costs + budgets
        return frame(ANSWER, struct.pack(f"<{len(amounts)}d", *amounts), self.join(observations), bytes(endings), *masks)

    def answer(self, kind: bytes, body: bytes) -> bytes:
        if kind == STEP:
            return self.step(body)
        if kind == RESET:
            return self.reset(body)
        request = json.loads(body)
        if request["do"] != "metrics":
            raise Refusal("this adapter takes resets and steps as frames: use the programs of its own release")
        return line({"episode_metrics": [self.copies[number].metrics() for number in request["copies"]]})


class Batches:
    """Vector environments, each by the number of its first copy. Troupe sees their steps of autoreset as they are."""

    def __init__(self, make: Callable[[int], VectorEnv] | None, singles: Copies) -> None:
        self.make = make
        self.singles = singles
        self.envs: dict[int, VectorEnv] = {}

    def open(self, count: int) -> VectorEnv:
        assert self.make
        env = self.make(count)
        one = self.singles.copies[0].env
        if self.singles.masked or self.singles.constrained or hasattr(env.unwrapped, "action_masks"):
            raise Refusal("--vector cannot keep a mask or a budget: leave it out")
        if (env.single_observation_space, env.single_action_space) != (one.observation_space, one.action_space):
            raise Refusal("the vector environment has other spaces than the single one, on which the policy is judged")
        mode = gymnasium.vector.AutoresetMode(env.metadata.get("autoreset_mode", "NextStep"))
        if mode != gymnasium.vector.AutoresetMode.NEXT_STEP:
            raise Refusal(f"--vector needs the autoreset mode NextStep, not {mode.value}")
        return env

    def flatten(self, env: VectorEnv, observations: Any, info: Line) -> bytes:
        for key in info:
            if key == "budget" or key in MASK_KEYS and key not in LOOSE_KEYS:
                raise Refusal(f"--vector cannot keep info[{key!r}]: leave it out")
        if isinstance(env.single_observation_space, spaces.Box):
            return np.asarray(observations, FLOAT32).tobytes()
        return self.singles.join([self.singles.flatten(one).tobytes() for one in iterate(env.observation_space, observations)])

    def actions(self, env: VectorEnv, values: bytes) -> Any:
        space = env.single_action_space
        if isinstance(space, spaces.Discrete):
            return np.frombuffer(values, FLOAT32).astype(np.int64) + int(self.singles.actions.parts[0].low)
        return concatenate(space, self.singles.actions.read(values), create_empty_array(space, env.num_envs))

    def answer(self, kind: bytes, body: bytes) -> bytes:
        (first,) = struct.unpack_from("<i", body)
        if kind == BATCH_RESET:
            count = len(body) // 12
            if first not in self.envs:
                self.envs[first] = self.open(count)
            env = self.envs[first]
            (seed,) = struct.unpack_from("<Q", body, 4 * count)
            return frame(ANSWER, self.flatten(env, *env.reset(seed=seed)))
        env = self.envs[first]
        observations, rewards, terminated, truncated, info = env.step(self.actions(env, body[4 * env.num_envs :]))
        endings = np.asarray(terminated, np.uint8) + TRUNCATED * np.asarray(truncated, np.uint8)
        return frame(ANSWER, np.asarray(rewards, "<f8").tobytes(), self.flatten(env, observations, info), endings.tobytes())


def make_batch(name: str | EnvSpec, settings: Line, count: int) -> VectorEnv:
    """Make so many copies of a registered environment in its own batched form."""
    try:
        return gymnasium.make_vec(name, count, "vector_entry_point", **settings)
    except gymnasium.error.Error as error:
        raise Refusal(f"--vector needs the environment's own batched form: {error}") from None


def line(message: Line) -> bytes:
    return json.dumps(message).encode() + b"\n"


def take_stdout() -> BinaryIO:
    """Keep standard output for the protocol. Whatever else is printed, by C too, goes to standard error."""
    ours = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return ours


def serve(make: Callable[[], Env], name: str = "", make_vector: Callable[[int], VectorEnv] | None = None) -> None:
    """Answer Troupe until it has no more to ask. The learner and its actors must agree on the name.

    make_vector, given a number of copies, makes the same environment in batched form, for --vector.
    """
    out = take_stdout()

    def say(message: bytes) -> None:
        out.write(message)
        out.flush()

    try:
        copies = Copies(make, name, joint=os.environ.get("TROUPE_JOINT_ACTIONS") == "true")
        batches = Batches(make_vector, copies)
        say(line(copies.greeting | {"vector": make_vector is not None}))
        for kind, body in iter(functools.partial(receive, sys.stdin.buffer), (b"", b"")):
            say((batches if kind in (BATCH_STEP, BATCH_RESET) else copies).answer(kind, body))
        for copy in copies.copies.values():
            copy.env.close()
        for env in batches.envs.values():
            env.close()
    except Refusal as refusal:
        say(line({"error": str(refusal)}))
        sys.exit(1)
    except Exception as error:  # noqa: BLE001 - whatever the environment raises is reported
        traceback.print_exc()
        place = traceback.extract_tb(error.__traceback__)[-1]
        say(line({"error": f"{type(error).__name__}: {error} ({os.path.basename(place.filename)} line {place.lineno})"}))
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
    serve(functools.partial(gymnasium.make, sys.argv[1], **settings), " ".join(sys.argv[1:]), functools.partial(make_batch, sys.argv[1], settings))
