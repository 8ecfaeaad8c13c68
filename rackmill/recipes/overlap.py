"""Runs one job on a thread while another runs on this one. A failure of either ends both."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cluster.placement import cancellation
from engine.errors import TimeLimitError


@contextmanager
def in_background(job: Callable[[], object]) -> Iterator[threading.Thread]:
    cancelled, errors, main = threading.Event(), [], threading.main_thread()
    can_interrupt = threading.current_thread() is main

    def work() -> None:
        cancellation.set(cancelled)
        try:
            job()
        except Exception as error:
            if not cancelled.is_set():
                errors.append(error)
                # Stop training, or it would finish with too few games. It checks time by itself.
                if can_interrupt and main.ident and not isinstance(error, TimeLimitError):
                    signal.pthread_kill(main.ident, signal.SIGINT)

    thread = threading.Thread(target=work, daemon=True)
    # A shell's background job ignores SIGINT unless a handler is installed.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler) if can_interrupt else None
    try:
        thread.start()
        yield thread
        thread.join()
    except KeyboardInterrupt:
        if not errors:
            raise
    finally:
        cancelled.set()
        thread.join(timeout=30)
        if earlier is not None:
            signal.signal(signal.SIGINT, earlier)
    if errors:
        raise errors[0]
