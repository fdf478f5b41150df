#!/usr/bin/env python3
"""Measures the figures of docs/results/forecast.md, sharing no code with the product.

  forecast.py gift  FOLDER L2C_5MIN L2C_HOURLY   the six settings, by the rules of GIFT-Eval
  forecast.py milan FOLDER SQUARE...             a day and a week ahead, from each midnight of the test week
  forecast.py vms   FOLDER VM...                 up to two days ahead, in the last fifth of each trace

Runs go in FOLDER, and one that is there is used again. BIN names the folder of the programs, and
METHOD another --method than the one that serves.
"""

import csv
import math
import os
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import NamedTuple

BIN = Path(os.environ.get("BIN", "bin"))
METHOD = ["--method", os.environ["METHOD"]] if "METHOD" in os.environ else []
PERCENTS = range(10, 100, 10)
LEADS = {"1 to 12": range(1, 13), "13 to 144": range(13, 145), "145 on": range(145, 4097)}

Series = dict[str, list[float]]


class Outcome(NamedTuple):
    """One forecast of one row."""

    column: str
    start: int  # the first row that was not known
    lead: int
    truth: float
    deciles: list[float]

    @property
    def error(self) -> float:
        return abs(self.truth - self.deciles[4])

    @property
    def pinball(self) -> float:
        return fmean(
            2 * max(p / 100 * (self.truth - q), (1 - p / 100) * (q - self.truth))
            for p, q in zip(PERCENTS, self.deciles, strict=True)
        )


def train(run: Path, *flags: str | Path) -> None:
    if (run / "policy.safetensors").exists():
        return
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    with open(f"{run}.log", "w") as log:
        subprocess.run([BIN / "learner", "forecast", "--out", run, *flags], stdout=log, stderr=log, check=True)
    print(f"{run.name} trained in {resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before:.0f} s of CPU")


def outcomes(run: Path, path: Path, series: Series, starts: range, steps: int) -> Iterator[Outcome]:
    """Forecasts from a copy of the file that ends before each start."""
    lines = path.read_text().splitlines(keepends=True)
    history = run.parent / "history" / path.name
    history.parent.mkdir(exist_ok=True)
    levels = ",".join(str(p / 100) for p in PERCENTS)
    command = [str(BIN / "policy"), "forecast", str(run), "--data", str(history), "--steps", str(steps)]
    for start in starts:
        history.write_text("".join(lines[: 1 + start]))
        answer = subprocess.run([*command, "--quantiles", levels, *METHOD], capture_output=True, text=True, check=True)
        for i, row in enumerate(csv.DictReader(answer.stdout.splitlines())):
            for name, values in series.items():
                if row[name] and start + i < len(values) and not math.isnan(values[start + i]):
                    yield Outcome(name, start, i + 1, values[start + i], [float(row[f"{name}_p{p}"]) for p in PERCENTS])


def read(path: Path) -> Series:
    """Returns all the columns but the time."""
    rows = list(csv.DictReader(path.read_text().splitlines()))
    return {name: [float(row[name] or "nan") for row in rows] for name in rows[0] if name != "time"}


def coverage(results: list[Outcome]) -> str:
    shares = []
    for name, leads in LEADS.items():
        held = [o.deciles[0] <= o.truth <= o.deciles[-1] for o in results if o.lead in leads]
        if held:
            shares.append(f"{fmean(held):.1%} at leads {name}")
    return "the band holds " + ", ".join(shares)


def gift(folder: Path, paths: list[Path]) -> None:
    everything: list[Outcome] = []
    scores = []
    for path, season in zip(paths, (288, 24), strict=True):
        series = read(path)
        rows = len(next(iter(series.values())))
        for horizon in (48, 480, 720):
            first = rows - horizon * min(20, math.ceil(rows / 10 / horizon))
            run = folder / f"{path.stem}-{horizon}"
            train(run, "--data", path, "--test-from", str(first), "--horizon", str(horizon))
            starts = range(first, rows, horizon)
            results = list(outcomes(run, path, series, starts, horizon))
            scales = {
                (name, start): fmean(abs(a - b) for a, b in zip(x[season:start], x, strict=False))
                for name, x in series.items()
                for start in starts
            }
            mase = fmean(o.error / scales[o.column, o.start] for o in results)
            crps = sum(o.pinball for o in results) / sum(abs(o.truth) for o in results)
            print(f"{run.name}: MASE {mase:.3f}, CRPS {crps:.3f}; {coverage(results)}")
            scores.append((mase, crps))
            everything += results
    mase, crps = (geometric_mean(column) for column in zip(*scores, strict=True))
    print(f"All six: MASE {mase:.4f}, CRPS {crps:.4f}; {coverage(everything)}")


def milan(folder: Path, paths: list[Path]) -> None:
    day = 144
    week = 7 * day
    first = 45 * day  # 16 December
    everything: list[Outcome] = []
    for path in paths:
        x = read(path)["internet"]
        run = folder / path.stem
        train(run, "--data", path, "--columns", "internet", "--test-from", str(first), "--horizon", str(week))
        results = list(outcomes(run, path, {"internet": x}, range(first, first + week, day), week))
        for name, part in {
            "a day ahead": [o for o in results if o.lead <= day],
            "a week ahead": results,
            "a week ahead, within the test week": [o for o in results if o.start + o.lead <= first + week],
        }.items():
            error = fmean(o.error for o in part)
            daily, weekly = (fmean(abs(o.truth - x[o.start - n + (o.lead - 1) % n]) for o in part) for n in (day, week))
            print(
                f"{run.name}, {name}: {error:.1f}, daily copy {daily:.1f}, weekly copy {weekly:.1f}:",
                f"{1 - error / min(daily, weekly):.1%} under the better; {coverage(part)}",
            )
        everything += results
    print(f"All squares: {coverage(everything)}")


def on_grid(path: Path, folder: Path) -> Path:
    """Writes a VM's CPU, memory and received traffic with a row for every five minutes."""
    step = 300
    samples = [line.split(";\t") for line in path.read_text().splitlines()[1:]]
    cells = {round((int(s[0]) - int(samples[0][0])) / step): f"{s[4]},{s[6]},{s[9]}" for s in samples}
    rows = (f"{int(samples[0][0]) + i * step},{cells.get(i, ',,')}\n" for i in range(max(cells) + 1))
    copy = folder / path.name
    copy.write_text("time,cpu,memory,received\n" + "".join(rows))
    return copy


def vms(folder: Path, paths: list[Path]) -> None:
    horizon = 576
    apart = 131  # rows between origins, which then fall at all times of day
    paths = [on_grid(path, folder) for path in paths]
    run = folder / "vms"
    train(run, "--data", *paths, "--horizon", str(horizon), "--no-retrain")
    everything: list[Outcome] = []
    ratios = []
    for path in paths:
        series = read(path)
        rows = len(series["cpu"])
        results = list(outcomes(run, path, series, range(int(0.8 * rows), rows, apart), horizon))
        everything += results
        for name, x in series.items():
            pairs = [(o.error, abs(o.truth - x[o.start - 1])) for o in results if o.column == name]
            pairs = [pair for pair in pairs if not math.isnan(pair[1])]
            if any(last for _, last in pairs):
                ratios.append(sum(error for error, _ in pairs) / sum(last for _, last in pairs))
    print(f"VMs: a median {sorted(ratios)[len(ratios) // 2]:.3f} of persistence's error; {coverage(everything)}")


if __name__ == "__main__":
    measures = {"gift": gift, "milan": milan, "vms": vms}
    if len(sys.argv) < 4 or sys.argv[1] not in measures:
        sys.exit(__doc__)
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    measures[sys.argv[1]](Path(sys.argv[2]), [Path(name) for name in sys.argv[3:]])
