"""Find Troupe's programs, and run them as child processes that end when this one does."""

from __future__ import annotations

import datetime
import functools
import importlib.metadata
import json
import logging
import os
import shutil
import subprocess
import tempfile
import urllib.parse
import urllib.request
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

import numpy as np

from troupe import adapter

log = logging.getLogger("troupe")


class Error(RuntimeError):
    """A program of Troupe's is missing, or has refused or failed. The text says why."""


def checkout() -> Path | None:
    """Return the source tree that the package is in, or that pip installed it from."""
    folders = [Path(__file__).resolve().parent.parent]
    for installed in importlib.metadata.distributions(name="troupe"):
        url = urllib.parse.urlparse(json.loads(installed.read_text("direct_url.json") or "{}").get("url", ""))
        if url.scheme == "file":
            folders.append(Path(urllib.request.url2pathname(url.path)))
    return next((folder.parent for folder in folders if (folder.parent / "cmd" / "policy").is_dir()), None)


@functools.cache
def build(root: Path) -> Path:
    """Bring a checkout's programs up to date, if Go is installed, and return their folder."""
    if shutil.which("go"):
        log.info("building the programs in %s", root / "bin")
        built = subprocess.run(["go", "build", "-o", "bin/", "./cmd/..."], cwd=root, capture_output=True, text=True, check=False)
        if built.returncode != 0:
            raise Error(f"cannot build the programs in {root}: {built.stderr.strip()}")
    return root / "bin"


def find(name: str) -> str:
    """Return the path of learner or policy: in $TROUPE_BIN, or else on the PATH, or else built from the checkout."""
    folder = os.environ.get("TROUPE_BIN")
    path = shutil.which(name, path=folder or None)
    if path is None and folder:
        raise Error(f"TROUPE_BIN is {folder}, which has no program {name}")
    if path is None and (root := checkout()):
        path = shutil.which(name, path=build(root))
    if path is None:
        raise Error(f"cannot find Troupe's program {name}: put it on the PATH, or name its folder in TROUPE_BIN, "
                    "or install Go and install this package from a checkout, where it is then built")
    return os.path.abspath(path)


def flags(settings: Mapping[str, Any]) -> list[str]:
    """Turn max_pods=40 into --max-pods=40. None leaves a flag out."""

    def text(value: Any) -> str:
        if isinstance(value, (bool, np.bool_)):
            return str(value).lower()
        if isinstance(value, (float, np.floating)) and float(value).is_integer():  # so that steps=1e6 is a count
            return str(int(value))
        if isinstance(value, datetime.timedelta):
            return f"{value.total_seconds():f}s"
        if isinstance(value, (list, tuple, np.ndarray)):
            return ",".join(text(item).replace(",", "\\,") for item in value)
        return str(value)

    return [f"--{key.replace('_', '-')}={text(value)}" for key, value in settings.items() if value is not None]


def start(name: str, arguments: list[str], variables: Mapping[str, str] | None = None, **streams: Any) -> subprocess.Popen[bytes]:
    """Start a program that watches for this process's end. Ctrl-C reaches only us, who may want to go on."""
    environment = {**os.environ, **(variables or {}), "TROUPE_PARENT": str(os.getpid())}
    return subprocess.Popen([find(name), *arguments], env=environment, start_new_session=True, **streams)


def failure(process: subprocess.Popen[bytes], said: list[str]) -> Error:
    """Word the end of a program, whose last line is its error."""
    if process.wait() == 1 and said:
        return Error(said[-1].split(": ", 1)[-1])
    return Error("\n".join([f"{cast(list[str], process.args)[0]} ended with status {process.returncode}", *said[-20:]]))


def stop(process: subprocess.Popen[bytes], stderr: IO[bytes], owner: int) -> None:
    if os.getpid() != owner:  # a fork has a copy of this object, and the process is not its own
        return
    process.kill()
    process.communicate()
    stderr.close()


class Child:
    """A command of policy that speaks first, and then answers each message with one."""

    def __init__(self, arguments: list[str], folder: str | None = None) -> None:
        self.owner = os.getpid()
        self.stderr = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as the process
        self.process = start("policy", arguments, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.stderr)
        self.close = weakref.finalize(self, stop, self.process, self.stderr, self.owner)
        self.greeting: adapter.Line = json.loads(self.ask(b""))
        for line in self.said():
            log.log(logging.WARNING if "[WARN]" in line else logging.INFO, "%s", line)

    def is_running(self) -> bool:
        return self.close.alive and self.owner == os.getpid()

    def said(self) -> list[str]:
        self.stderr.seek(0)
        return self.stderr.read().decode(errors="replace").strip().splitlines()

    def ask(self, message: bytes) -> bytes:
        """Return the body of the answer. After any exception, an interrupt too, the program has been ended."""
        requests = cast(BinaryIO, self.process.stdin)
        try:
            try:
                requests.write(message)
                requests.flush()
            except BrokenPipeError:
                pass  # it has ended, and so has its output
            _, body = adapter.receive(cast(BinaryIO, self.process.stdout))
            if not body:
                self.process.wait()
                raise failure(self.process, self.said())
            return body
        except BaseException:
            self.close()
            raise
