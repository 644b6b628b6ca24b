"""Moves NumPy arrays between their origin layout and a device layout."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _core
from ._errors import InputError
from ._settings import FilePath, path_text

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


def _bytes_of(array: NDArray[Any]) -> NDArray[Any]:
    """A view, unless the array is not contiguous."""
    return array.ravel().view("uint8")


def pack(
    array: ArrayLike,
    layout: str,
    origin_layout: str = "ND",
    *,
    target: FilePath = "ascend",
    groups: int = 1,
    present_axes: str = "",
) -> NDArray[Any]:
    """A new array in a device layout such as `NC1HWC0`, padded with zeros. The target gives the block sizes."""
    import numpy as np

    origin = np.asarray(array)
    how = (layout, origin_layout, origin.dtype.name, path_text(target), groups, present_axes)
    packing = _core.Packing(origin.shape, *how)
    device = np.empty(packing.device_shape(), origin.dtype)
    packing.pack(_bytes_of(origin), _bytes_of(device))
    return device


def unpack(
    array: ArrayLike,
    shape: Sequence[int],
    layout: str,
    origin_layout: str = "ND",
    *,
    target: FilePath = "ascend",
    groups: int = 1,
    present_axes: str = "",
) -> NDArray[Any]:
    """The reverse of `pack`. It needs the origin `shape`, which the padding hides."""
    import numpy as np

    device = np.asarray(array)
    packing = _core.Packing(shape, layout, origin_layout, device.dtype.name, path_text(target), groups, present_axes)
    if (expected := tuple(packing.device_shape())) != device.shape:
        raise InputError(f"{tuple(shape)} has the shape {expected} in {layout}, but the array has {device.shape}")
    origin = np.empty(shape, device.dtype)
    packing.unpack(_bytes_of(device), _bytes_of(origin))
    return origin
