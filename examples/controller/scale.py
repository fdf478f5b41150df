"""An autoscaler to set beside Troupe's: square-root staffing on a smoothed load.

    policy eval RUN --controller 'python3 scale.py'

Troupe writes a reading to standard input at each decision, and waits for the answer.
It starts the program afresh for each play, so there is only ever one pool.
"""

import json
import math
import os
import sys
from typing import TypedDict

WEIGHT = 0.05  # of the latest reading in the smoothed load
MARGIN = 1.1  # spare slots, in deviations (√load)


class Setup(TypedDict):
    slots: int
    session_s: float
    decide_every_s: float


class Reading(TypedDict):
    serving: int
    booting: int
    sessions: int
    arrivals: int
    blocked: int


class Scaler:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.load = 0.0  # in erlangs
        self.readings = 0

    def replicas(self, reading: Reading) -> int:
        self.readings += 1
        offered = reading["arrivals"] * self.setup["session_s"] / self.setup["decide_every_s"]
        self.load += max(WEIGHT, 1 / self.readings) * (offered - self.load)
        wanted = (self.load + MARGIN * math.sqrt(self.load)) / self.setup["slots"]
        now = reading["serving"] + reading["booting"]
        # A pod takes time to come back, so one goes only once it is clearly spare.
        return now if now - 1.3 < wanted <= now else math.ceil(wanted)


def main() -> None:
    with open(os.environ["TROUPE_SETUP"], encoding="utf-8") as file:
        scaler = Scaler(json.load(file))
    for line in sys.stdin:
        # Without the flush, the answer would wait in a buffer while Troupe waits for it.
        print(json.dumps({"replicas": scaler.replicas(json.loads(line))}), flush=True)


if __name__ == "__main__":
    main()
