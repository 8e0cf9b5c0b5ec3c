"""Calls translated kernels on NumPy arrays, with no copy. Written by stencilcc."""

from __future__ import annotations

import builtins as _builtins
import ctypes as _ctypes
import pathlib as _pathlib
import struct as _struct
import typing as _typing

if _typing.TYPE_CHECKING:
    import numpy as _numpy  # noqa: F401
    import numpy.typing as _numpy_typing  # noqa: F401

_LIBRARY = "libkernels.so"
_TAKES_DEVICE_ARRAYS = False


class RankError(ValueError):
    """An array has the wrong number of axes."""


class ElementTypeError(TypeError):
    """An array holds the wrong type, or an argument is not of its parameter's kind."""


class LayoutError(ValueError):
    """An array's strides or alignment are not the kernel's."""


class SizeError(ValueError):
    """The kernel would touch elements outside an array."""


class ReadOnlyError(ValueError):
    """The kernel stores to an array that is read-only."""


class KernelError(RuntimeError):
    """The kernel threw a C++ exception."""


class DeviceArray(_typing.Protocol):
    """An array in a GPU's memory, as CuPy, Numba and PyTorch have."""

    @property
    def __cuda_array_interface__(self) -> _builtins.dict[_builtins.str, _typing.Any]: ...


# Both are in the order of stencil/array.h, from 1.
_ERRORS = (
    RankError,
    ElementTypeError,
    LayoutError,
    SizeError,
    MemoryError,
    ReadOnlyError,
    KernelError,
)
_TYPES = (
    "b1",
    "i1",
    "i2",
    "i4",
    "i8",
    "u1",
    "u2",
    "u4",
    "u8",
    "f4",
    "f8",
    "f16",
    "c8",
    "c16",
    "c32",
)
_library = _ctypes.PyDLL(str(_pathlib.Path(__file__).absolute().with_name(_LIBRARY)))


# A kernel may have the name of a built-in function, so these two use none.
def _fail(status: _builtins.int, message: _builtins.bytes) -> _typing.NoReturn:
    raise _ERRORS[status - 1](message.decode(errors="replace"))


def _describe(name: _builtins.str, array: _typing.Any) -> _builtins.bytes:
    """The stencil_array for an object that is no buffer. It is empty for None."""
    if array is None:
        return b""
    interface = _builtins.getattr(array, "__cuda_array_interface__", None)
    if interface is None:
        raise ElementTypeError(
            f"{name} must be an array of numbers, not {array.__class__.__name__}"
        )
    if not _TAKES_DEVICE_ARRAYS:
        raise ElementTypeError(f"{name} is on a GPU, which needs --target cuda")
    if interface.get("mask") is not None:
        raise LayoutError(f"{name} has a mask")
    address, is_read_only = interface["data"]
    code = interface["typestr"].lstrip("<|=")
    strides = interface.get("strides")
    return _struct.pack(
        "Piii8l8l",
        address,
        _builtins.len(interface["shape"]),
        _TYPES.index(code) + 1 if code in _TYPES else 0,
        (1 if strides is None else 0) | (2 if is_read_only else 0),
        *[*interface["shape"], *[0] * 8][:8],
        *[*(strides or ()), *[0] * 8][:8],
    )


def _entry_point(name: _builtins.str) -> _typing.Callable[[_typing.Any], _typing.Any]:
    function = _library[name]
    function.argtypes = [_ctypes.py_object]
    function.restype = _ctypes.py_object
    return function
