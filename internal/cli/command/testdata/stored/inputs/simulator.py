"""A walk towards a drawn goal, with the kind of action that the argument names."""

import json
import sys
from typing import Any

KINDS: dict[str, dict[str, Any]] = {
    "continuous": {"actions": 1, "continuous": True, "low": [0], "high": [5]},
    "masked": {"actions": 6, "masked": True},
    "form": {"actions": 6, "form": {"dial": 0, "pins": [1]}, "sizes": [3, 2], "starts": [1, 0]},
}
KIND = sys.argv[1]
STEPS = 8


def say(line: dict[str, Any]) -> None:
    print(json.dumps(line), flush=True)


walks: dict[int, tuple[int, int]] = {}  # each copy's goal, and its steps so far
say({"troupe": 1, "name": KIND, "observations": 2, **KINDS[KIND]})
for request in map(json.loads, sys.stdin):
    answer: dict[str, list[Any]] = {}
    for i, copy in enumerate(request["copies"]):
        row: dict[str, Any] = {}
        if request["do"] == "reset":
            goal, steps = request["seeds"][i] % 6, 0
        else:
            goal, steps = walks[copy]
            action = request["actions"][i][0] if KIND == "continuous" else request["actions"][i]
            steps += 1
            row = {"rewards": -abs(action - goal), "terminated": steps == STEPS, "truncated": False}
        walks[copy] = (goal, steps)
        row["observations"] = [goal, steps]
        if KIND == "masked":
            row["allowed"] = [choice != steps % 6 for choice in range(6)]
        for key, value in row.items():
            answer.setdefault(key, []).append(value)
    say(answer)
