"""Applies the overrides of `logchute level` to Python's loggers."""

from __future__ import annotations

import contextlib
import logging
import os
import threading
import time

from . import _library
from ._calls import LEVELS

_SECONDS_BETWEEN_LOOKS = 0.1

# We use the logging module's own lock. setLevel() takes that lock, and dictConfig() holds it while
# it closes a handler, so a separate lock of ours could deadlock with it. The logging module also
# holds its lock across a fork.
_lock = vars(logging)["_lock"]
_sinks: list[_library.Sink] = []
_changed: dict[logging.Logger, tuple[int, int]] = {}  # its own level, and the level that we set
_has_thread = False


def listen(sink: _library.Sink) -> None:
    with _lock:
        # listen_for_levels() applies the current overrides at once, but only to the loggers that
        # the C library knows. So make every logger known to it first.
        for logger in _all_loggers():
            sink.logger(logger.name)
        if _library.listen_for_levels(sink.pointer) != 0:
            raise _library.last_error()
        _sinks.append(sink)
        _apply()
        _start_thread()


def stop_listening(sink: _library.Sink) -> None:
    with _lock:
        if sink in _sinks:
            _sinks.remove(sink)
            _apply()


def _all_loggers() -> list[logging.Logger]:
    known = list(logging.root.manager.loggerDict.values())
    return [logging.root, *(each for each in known if isinstance(each, logging.Logger))]


def _apply() -> None:
    for logger in _all_loggers():
        overrides = {_library.level_override(sink.logger(logger.name)) for sink in _sinks}
        overrides.discard(_library.NO_OVERRIDE)
        own, imposed = _changed.pop(logger, (logger.level, logger.level))
        if logger.level != imposed:  # the program has set a level of its own meanwhile
            own = logger.level
        wanted = LEVELS[min(overrides)] if overrides else own
        if overrides:
            _changed[logger] = own, wanted
        if logger.level != wanted:
            logger.setLevel(wanted)


def _start_thread() -> None:
    global _has_thread
    if _sinks and not _has_thread:
        with contextlib.suppress(RuntimeError):  # the interpreter is exiting
            threading.Thread(target=_run, name="logchute levels", daemon=True).start()
            _has_thread = True


def _run() -> None:
    global _has_thread
    while True:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        with _lock:
            if not _sinks:
                _has_thread = False
                return
            _apply()


def _enter_child() -> None:
    global _has_thread
    _has_thread = False
    for sink in _sinks:
        _library.listen_for_levels(sink.pointer)
    _start_thread()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_enter_child)
