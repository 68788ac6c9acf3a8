"""Writes a LogRecord through the C interface."""

from __future__ import annotations

import ctypes
import logging
import numbers
from threading import get_ident

from . import _library
from ._library import FIELD_BOOL, FIELD_DOUBLE, FIELD_INT, FIELD_STRING, FIELD_UINT
from ._library import Call, Field, c_string, encoded

# Python's level for each of logchute's, from trace to off.
LEVELS = (1, logging.DEBUG, logging.INFO, logging.WARNING, logging.ERROR, logging.CRITICAL, 1 << 30)

_OWN_ATTRIBUTES = frozenset(vars(logging.LogRecord("", 0, "", 0, "", (), None)))
_NOT_FIELDS = _OWN_ATTRIBUTES | {"message", "asctime"}  # a formatter adds these two
_SIMPLE_TYPES = frozenset((str, int, float, bool))
_MOST_SITES = 4096
_LONGEST_KEPT_STRING = 1024


class _Site:
    """The logchute_call of one log statement. Making it costs far more than updating its values."""

    def __init__(self, record: logging.LogRecord, template: str) -> None:
        names = [name for name in vars(record) if name not in _NOT_FIELDS]
        if record.levelno not in LEVELS:
            names.append("levelname")
        fields = (Field * len(names))(*(Field(c_string(name)) for name in names))
        self.fields = list(zip(names, fields))
        self.call = Call(
            struct_size=ctypes.sizeof(Call),
            level=sum(record.levelno >= each for each in LEVELS[1:-1]),
            line=record.lineno or 0,
            file=c_string(record.pathname),
            function=c_string(record.funcName or ""),
            fields=fields,
            field_count=len(fields),
            message_template=c_string(template),
        )
        self.address = ctypes.addressof(self.call)


# The cache of _Site objects. write() removes a _Site from it while using that _Site, so that no
# other thread or signal handler can change it meanwhile.
_idle_sites: dict[object, _Site] = {}


def write(logger: int, record: logging.LogRecord, message: bytes) -> None:
    attributes = record.__dict__
    template = record.msg if record.args and isinstance(record.msg, str) else ""
    key = (record.levelno, record.pathname, record.lineno, record.funcName, template,
           len(attributes) > len(_OWN_ATTRIBUTES) and tuple(attributes))
    site = _idle_sites.pop(key, None) or _Site(record, template)

    call = site.call
    call.time_ns = int(record.created * 1e9)
    # 0 means the current thread. With a QueueListener, another thread has made the record.
    call.thread = 0 if record.thread == get_ident() else record.thread or 0
    is_small = True
    for name, field in site.fields:
        value = attributes[name]
        if type(value) not in _SIMPLE_TYPES:
            value = _simplified(value)
        kind = type(value)
        if kind is int and -(2**63) <= value < 2**64:
            field.type, field.integer = FIELD_INT if value < 0 else FIELD_UINT, value
        elif kind is float:
            field.type, field.floating = FIELD_DOUBLE, value
        elif kind is bool:
            field.type, field.integer = FIELD_BOOL, value
        else:
            text = encoded(value if kind is str else text_of(value))
            field.type, field.string, field.size = FIELD_STRING, text, len(text)
            is_small = is_small and len(text) <= _LONGEST_KEPT_STRING

    if _library.write(logger, site.address, message, len(message)) != 0:
        raise _library.last_error()
    if len(_idle_sites) >= _MOST_SITES:
        _idle_sites.clear()
    if is_small:  # a cached site would keep its large strings in memory
        _idle_sites[key] = site


def _simplified(value: object) -> object:
    """Turns other kinds of number, such as NumPy's and an IntEnum, into Python's own."""
    try:
        if isinstance(value, numbers.Integral):
            return int(value)
        return float(value) if isinstance(value, numbers.Real) else value
    except Exception:
        return value


def text_of(value: object) -> str:
    """Like str(), but returns an error text if str() fails, so that the record is not lost."""
    try:
        return str(value)
    except Exception as error:
        return f"[logchute: cannot format] {type(value).__name__}: {type(error).__name__}"
