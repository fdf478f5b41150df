"""A forecaster to set beside Troupe's: exponential smoothing of each column.

    policy eval RUN --controller 'python3 forecast.py'

Each question brings the rows that are new since the last, so the first has the
whole history. Troupe starts the program afresh for each client.
"""

import json
import sys

WEIGHT = 0.6  # of the latest row


def main() -> None:
    levels: dict[str, float] = {}
    for line in sys.stdin.buffer:
        for column in json.loads(line)["columns"]:
            for value in column["values"]:
                if value is not None:  # which is a gap
                    level = levels.get(column["name"], value)
                    levels[column["name"]] = level + WEIGHT * (value - level)
        print(json.dumps(levels), flush=True)


if __name__ == "__main__":
    main()
