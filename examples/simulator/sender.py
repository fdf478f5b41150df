"""A simulator that speaks Troupe's protocol with nothing but the standard library.

A sender sets its rate into a link whose capacity drifts unseen, and sees only its own
last rate, what got through, and the queue.

    learner outside --simulator "python3 examples/simulator/sender.py"
"""

import json
import random
import sys
from typing import Any


class Link:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.capacity = self.random.uniform(20, 80)  # Mbit/s
        self.queue = 0.0  # Mbit
        self.seconds = 0
        self.observation = [0.0, 0.0, 0.0]

    def step(self, rate: float) -> float:
        self.capacity = min(max(self.capacity + self.random.gauss(0, 2), 10), 90)
        sent = min(self.queue + rate, self.capacity)
        self.queue = min(self.queue + rate - sent, 100)
        self.seconds += 1
        self.observation = [rate, sent, self.queue]
        return (sent - self.queue) / self.capacity  # use the link, and keep its queue short


def say(**line: Any) -> None:
    print(json.dumps(line), flush=True)


links: dict[int, Link] = {}
say(troupe=1, name="sender", observations=3, actions=1, continuous=True, low=[0], high=[100])
for request in map(json.loads, sys.stdin):
    if request["do"] == "reset":
        links.update(zip(request["copies"], map(Link, request["seeds"])))
        say(observations=[links[copy].observation for copy in request["copies"]])
    else:
        rows = []
        for copy, [rate] in zip(request["copies"], request["actions"]):  # a copy may come more than once
            link = links[copy]
            rows.append((link.step(rate), link.observation, False, link.seconds == 100))
        say(**dict(zip(["rewards", "observations", "terminated", "truncated"], zip(*rows))))
