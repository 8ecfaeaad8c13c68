"""Runs one job on a thread while another runs on this one. A failure of either ends both."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cluster.placement import cancellation


@contextmanager
def in_background(job: Callable[[], object]) -> Iterator[threading.Thread]:
    cancelled, errors, caller = threading.Event(), [], threading.current_thread()
    can_interrupt = signal.getsignal(signal.SIGINT) is signal.default_int_handler

    def work() -> None:
        cancellation.set(cancelled)
        try:
            job()
        except Exception as error:
            if not cancelled.is_set():
                errors.append(error)
                # Training would otherwise go on, and finish, with too few games.
                if can_interrupt and caller is threading.main_thread() and caller.ident:
                    signal.pthread_kill(caller.ident, signal.SIGINT)

    thread = threading.Thread(target=work, daemon=True)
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
    if errors:
        raise errors[0]
