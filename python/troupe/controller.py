"""Let an agent answer "policy eval RUN --controller"."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from troupe import adapter


def control(agent: Callable[[adapter.Row, adapter.Mask | None], Any]) -> None:
    """Answer with agent(observation, mask) until the evaluation has no more to ask.

    Both are as the task's environment gives them. If the agent has a method reset, that is
    called at the start of each episode. Whatever is printed goes to standard error.
    """
    out = adapter.take_stdout()
    for text in sys.stdin.buffer:
        question = json.loads(text)
        answer: adapter.Line = {"troupe": "agent"}  # which asks for observations in place of the task's own questions
        if "observation" in question:
            if question["step"] == 0 and hasattr(agent, "reset"):
                agent.reset()
            mask = np.array(question["allowed"], bool) if "allowed" in question else None
            answer = {"action": agent(np.array(question["observation"], np.float32), mask)}
        out.write(json.dumps(answer, default=lambda array: array.tolist()).encode() + b"\n")
        out.flush()
