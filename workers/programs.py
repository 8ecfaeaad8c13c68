"""Runs another program as a child process, and exchanges lines with it under a time limit."""

import hashlib
import os
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Self

from engine.errors import InputError
from engine.move_clock import charge_elsewhere

_DEBIANS_GAMES = "/usr/games"  # which is not on every user's path
_LONGEST_LINE = 1 << 16
# Kills its process group when its stdin closes, which happens however this process ends.
_WATCHDOG = ("/bin/sh", "-c", "read line; kill -9 0")


def find_program(name: str) -> str | None:
    path = os.pathsep.join([os.environ.get("PATH", ""), _DEBIANS_GAMES])
    return shutil.which(str(Path(name).expanduser()) if name.startswith("~") else name, path=path)


def program_path(name: str) -> Path:
    """Returns the program's absolute path, and raises if there is no such program."""
    if not (found := find_program(name)):
        raise InputError(
            f"there is no program {name}; install it, give its path, or run this "
            "in the folder that the path starts from"
        )
    return Path(found).absolute()


def file_hash(file: Path) -> str:
    """Returns the file's SHA-256. It is read again only if it has changed."""
    about = file.stat()
    return _cached_hash(file.absolute(), about.st_size, about.st_ctime_ns)


@lru_cache(maxsize=16)
def _cached_hash(file: Path, *_version: int) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


class Program:
    """A program that runs inside a `with` block. It and its children die with this process."""

    def __init__(
        self, name: str, command: Sequence[str | Path], timeout: float, folder: Path | None = None
    ) -> None:
        """`name` is for messages, and `timeout` is the seconds that an answer may take."""
        self._name, self._command, self._timeout, self._folder = name, command, timeout, folder
        self._lines: SimpleQueue[str | None] = SimpleQueue()
        self._charged: float | None = None  # its CPU time at its last answer, if that can be known

    def __enter__(self) -> Self:
        pipe = subprocess.PIPE
        with ExitStack() as stack:
            watchdog = stack.enter_context(subprocess.Popen(_WATCHDOG, stdin=pipe, process_group=0))
            try:
                self._process = subprocess.Popen(
                    self._command,
                    stdin=pipe,
                    stdout=pipe,
                    stderr=subprocess.STDOUT,
                    cwd=self._folder,
                    process_group=watchdog.pid,
                )
            except OSError as error:
                raise InputError(f"cannot start {self._name}: {error.strerror}") from None
            stack.callback(self._stop)
            threading.Thread(target=self._listen, daemon=True).start()
            self._greet()
            with suppress(OSError):
                # Track CPU time only if it has no children: a wrapper script's time would miss the
                # real program's.
                pid = self._process.pid
                if not Path(f"/proc/{pid}/task/{pid}/children").read_text():
                    self._charged = self.cpu_seconds()
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def cpu_seconds(self) -> float:
        """Returns the CPU time that the running program has used so far, on all its threads."""
        # This is Linux's number for the CPU clock of a process. Python lacks clock_getcpuclockid.
        return time.clock_gettime(~self._process.pid << 3 | 2)

    def send(self, *commands: str) -> None:
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):  # its death is reported when it does not answer
            self._process.stdin.write("".join(f"{each}\n" for each in commands).encode())
            self._process.stdin.flush()

    def lines_until(self, words: str, awaited: str = "") -> Iterator[str]:
        """Yields its lines, up to and including the one that begins with these words.

        `awaited` is a verb phrase that replaces "say WORDS" in the error for a timeout or an exit.
        """
        start, awaited = words.split(), awaited or f"say '{words}'"
        deadline, last = time.monotonic() + self._timeout, ""
        with suppress(Empty):
            while (left := deadline - time.monotonic()) > 0:
                if (line := self._lines.get(timeout=left)) is None:
                    raise InputError(f"{self._name} ended before it could {awaited}{last}")
                last = f"; its last words were {line[:200]!r}" if line else last
                if is_answer := line.split()[: len(start)] == start:
                    self._charge()
                yield line
                if is_answer:
                    return
        raise InputError(
            f"{self._name} did not {awaited} within {self._timeout:g} s; "
            "if it is only slow, add timeout=SECONDS to the player"
        )

    def _greet(self) -> None:
        """Does the protocol's handshake, in a subclass. If this raises, the program is stopped."""

    def _charge(self) -> None:
        """Charges the CPU time since its last answer to the move that is being timed."""
        before, self._charged = self._charged, None
        if before is not None:
            with suppress(OSError):
                self._charged = self.cpu_seconds()
        charge_elsewhere(
            None if before is None or self._charged is None else self._charged - before
        )

    def _stop(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            assert self._process.stdin is not None
            self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as output:
            while line := output.readline(_LONGEST_LINE):
                self._lines.put(line.decode(errors="replace").strip())
        self._lines.put(None)
