"""A handler for Python's logging module that writes to a logchute queue."""

from __future__ import annotations

import ctypes
import logging
import os
import sys
import weakref
from typing import Sequence

from . import _levels, _library
from ._calls import text_of, write

_LONGEST_MS = 2**31 - 1


class Handler(logging.Handler):
    """Copies each record into a queue. `logchute collect` writes the records to files.

    The queue's name is `queue`, else $LOGCHUTE_QUEUE, else "default". With `listen_for_levels`,
    `logchute level` can change the levels of this program's loggers. The other options are those of
    logchute_options in C, but `max_wait` is in seconds. Raises Error if the queue cannot be opened.
    """

    def __init__(
        self,
        queue: str | os.PathLike[str] = "",
        level: int | str = logging.NOTSET,
        *,
        pattern: str | None = None,
        start_collector: Sequence[str | os.PathLike[str]] = (),
        group: str = "",
        limit: int = 0,
        when_full: str = "wait",
        max_wait: float = 5,
        listen_for_levels: bool = False,
    ) -> None:
        if when_full not in _library.WHEN_FULL:
            raise ValueError(f"when_full is {when_full!r}; use 'wait', 'block' or 'drop'")
        if isinstance(start_collector, (str, bytes)):
            raise TypeError("start_collector is one string; give a list of the command's words")
        if not 0 <= limit < 2**64:
            raise ValueError(f"limit is {limit}; give a size in bytes, or 0 for the default")
        words = [_argument(each) for each in start_collector]
        self._queue = _lasting_name(_argument(queue or os.environ.get("LOGCHUTE_QUEUE", "")))
        self._options = _library.Options(
            struct_size=ctypes.sizeof(_library.Options),
            pattern=None if pattern is None else _argument(pattern),
            start_collector=(ctypes.c_char_p * (len(words) + 1))(*words),
            group=_argument(group),
            limit=limit,
            when_full=_library.WHEN_FULL.index(when_full),
            max_wait_ms=max(_milliseconds("max_wait", max_wait), 1),  # in C, 0 is the default
        )
        self._listens = listen_for_levels
        self._refused_before_closing = 0
        self._sink: _library.Sink | None = None
        super().__init__(level)
        self._open()
        if "multiprocessing" in sys.modules:  # importing it is slow, and few programs use it
            _close_at_end_of_each_worker(self)

    def emit(self, record: logging.LogRecord) -> None:
        try:
            sink = self._sink or self._open()
            write(sink.logger(record.name), record, _library.encoded(self._message_of(record)))
        except Exception:
            self.handleError(record)

    def wait_for_files(self, timeout: float) -> bool:
        """Waits until a collector has written all records. False if `timeout` seconds pass first.

        A record is safe without this, which is why flush() does nothing.
        """
        sink = self._sink or self._open()
        return not _library.flush(sink.pointer, _milliseconds("timeout", timeout))

    @property
    def refused(self) -> int:
        """How many records were lost, because the queue was full or had been deleted."""
        sink = self._sink
        return self._refused_before_closing + (int(_library.refused(sink.pointer)) if sink else 0)

    def close(self) -> None:
        """Closes the queue. As with a FileHandler, a later record opens it again."""
        sink, self._sink = self._sink, None
        if sink:
            self._refused_before_closing += _library.refused(sink.pointer)
            _levels.stop_listening(sink)
        super().close()

    def _open(self) -> _library.Sink:
        self._sink = sink = _library.Sink(self._queue, self._options)
        if self._listens:
            _levels.listen(sink)
        return sink

    def _message_of(self, record: logging.LogRecord) -> str:
        try:
            if self.formatter or record.exc_info or record.exc_text or record.stack_info:
                return self.format(record)
            return record.getMessage()
        except Exception:
            self.handleError(record)
            return f"[logchute: cannot format] {text_of(record.msg)} <- {text_of(record.args)}"


def _close_at_end_of_each_worker(handler: Handler) -> None:
    """Makes each worker process of multiprocessing close the handler before it ends.

    A worker ends with os._exit(). With its sink still open, that would be reported as a crash.
    """
    from multiprocessing import util

    reference = weakref.ref(handler)

    def close() -> None:
        if alive := reference():
            alive.close()

    def register(alive: Handler) -> None:
        util.Finalize(alive, close, exitpriority=-1000)  # after the program's own finalizers

    register(handler)  # this process may be a worker
    util.register_after_fork(handler, register)


def _lasting_name(queue: bytes) -> bytes:
    """A name that means the same queue later, when the current folder may have changed."""
    is_relative_path = os.path.dirname(queue) and not os.path.isabs(queue)
    return os.path.join(os.getcwdb(), queue) if is_relative_path else queue


def _argument(text: str | os.PathLike[str]) -> bytes:
    if b"\0" in (result := os.fsencode(text)):
        raise ValueError(f"{text!r} has a zero byte; leave it out")
    return result


def _milliseconds(name: str, seconds: float) -> int:
    if not seconds >= 0:
        raise ValueError(f"{name} is {seconds}; give a number of seconds that is not negative")
    return int(min(seconds * 1000, _LONGEST_MS))
