"""Ctrl-C as an early end to a pipe, whose rows cannot be read a second time."""

import io
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class Stopper:
    """Rows are read well ahead of their use, so an interrupt that raised would drop them."""

    def __init__(self) -> None:
        self.has_stopped = False
        self._is_reading = self._is_waiting = False

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Takes over the signals that raise KeyboardInterrupt. A second one raises as usual."""
        is_main = threading.current_thread() is threading.main_thread()
        signals = [
            number
            for number in (signal.SIGINT, signal.SIGTERM)
            if is_main and signal.getsignal(number) is signal.default_int_handler
        ]
        for number in signals:
            signal.signal(number, self._stop)
        try:
            yield
        finally:
            for number in signals:
                signal.signal(number, signal.default_int_handler)

    def _stop(self, *_: object) -> None:
        can_wait = self._is_reading and not (self._is_waiting or self.has_stopped)
        self.has_stopped = True
        if not can_wait:
            raise KeyboardInterrupt

    def pieces(self, content: io.BufferedReader, size: int) -> Iterator[bytes]:
        """Runs of whole lines, up to the end of the content or the last line before the stop."""
        held, is_first, self._is_reading = bytearray(), True, True
        while not self.has_stopped and self._read_into(held, content, size):
            if len(held) >= size:
                end = _end_of_lines(held) or len(held)
                yield bytes(held[:end])
                held, is_first = held[end:], False
        if rest := bytes(held[: _end_of_lines(held)] if self.has_stopped else held):
            yield rest
        elif is_first:
            raise KeyboardInterrupt

    def _read_into(self, held: bytearray, content: io.BufferedReader, size: int) -> bool:
        """Whether anything came. It takes what is there, since a longer wait would hold rows."""
        before = len(held)
        with suppress(KeyboardInterrupt):
            self._is_waiting = True
            held += b"" if self.has_stopped else content.read1(size)
            self._is_waiting = False
        self._is_waiting = False
        return len(held) > before


def _end_of_lines(text: bytearray) -> int:
    end = 1 + max(text.rfind(b"\n"), text.rfind(b"\r"))
    return end + (end > 0 and text[end : end + 1] == b"\0")  # the other half, in UTF-16
