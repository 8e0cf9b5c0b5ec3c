"""Describes NumPy arrays to a compiled pipeline, as HalideRuntime.h lays them out."""

import ctypes
from collections.abc import Sequence
from ctypes import c_int32, c_uint8, c_uint16, c_uint64, c_void_p

from bench.peers.arrays import Array

FLOAT = 2


class Dimension(ctypes.Structure):
    _fields_ = tuple((name, c_int32) for name in ("min", "extent", "stride", "flags"))


class Buffer(ctypes.Structure):
    owner: Array  # keeps the memory alive
    _fields_ = (
        ("device", c_uint64),
        ("device_interface", c_void_p),
        ("host", c_void_p),
        ("flags", c_uint64),
        ("type_code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("dimensions", c_int32),
        ("dim", ctypes.POINTER(Dimension)),
        ("padding", c_void_p),
    )


def describe(array: Array, margins: Sequence[tuple[int, int]] = ()) -> Buffer:
    """The array, less some points at the start and the end of each axis, innermost axis first.

    Negative margins take in the padding around a view.
    """
    view = array.T
    margins = margins or [(0, 0)] * view.ndim
    dimensions = [
        (start, n - start - end, stride // view.itemsize)
        for (start, end), n, stride in zip(margins, view.shape, view.strides, strict=True)
    ]
    buffer = Buffer(
        host=view.ctypes.data + view.itemsize * sum(start * step for start, _, step in dimensions),
        type_code=FLOAT,
        bits=8 * view.itemsize,
        lanes=1,
        dimensions=view.ndim,
        dim=(Dimension * view.ndim)(*dimensions),
    )
    buffer.owner = array
    return buffer
