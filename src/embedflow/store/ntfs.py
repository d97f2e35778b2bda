"""The time of a file's last change, which Windows keeps and `os.stat` does not give there."""

import ctypes
import sys
from pathlib import Path

assert sys.platform == "win32"

import _winapi  # noqa: E402

_READ_ATTRIBUTES, _SHARED_WITH_ALL, _FOLDERS_TOO, _BASIC_INFO = 0x80, 7, 0x2000000, 0
_TICKS_BEFORE_1970 = 116_444_736_000_000_000


def change_time_ns(path: Path) -> int | None:
    """None on a file system that keeps none, such as FAT."""
    handle = _winapi.CreateFile(
        str(path), _READ_ATTRIBUTES, _SHARED_WITH_ALL, 0, _winapi.OPEN_EXISTING, _FOLDERS_TOO, 0
    )
    info = (ctypes.c_int64 * 5)()  # created, read, written, changed, attributes
    try:
        ctypes.windll.kernel32.GetFileInformationByHandleEx(
            ctypes.c_void_p(handle), _BASIC_INFO, info, ctypes.sizeof(info)
        )
    finally:
        _winapi.CloseHandle(handle)
    return (info[3] - _TICKS_BEFORE_1970) * 100 if info[3] else None
