"""The time budget, and Ctrl-C as a way to end it early."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Clock:
    def __init__(self, budget: float | None) -> None:
        self.budget = math.inf if budget is None else float(budget)
        self.interrupted = False
        self._started = time.monotonic()

    @property
    def is_on(self) -> bool:
        return self.budget < math.inf

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def remaining(self) -> float:
        return self.budget - self.elapsed

    @property
    def leeway(self) -> float:
        """How far past the budget a fit may return."""
        return max(1.0, 0.03 * self.budget)

    @contextmanager
    def stopping_on_interrupt(self) -> Iterator[None]:
        """The first Ctrl-C only sets `interrupted`; a second one raises as usual."""
        is_ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if not is_ours or threading.current_thread() is not threading.main_thread():
            yield
            return

        def note_it(*_: object) -> None:
            self.interrupted = True
            signal.signal(signal.SIGINT, signal.default_int_handler)

        signal.signal(signal.SIGINT, note_it)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
