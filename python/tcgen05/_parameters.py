"""From a launch's arguments to the bytes of the kernel's parameters."""

from __future__ import annotations

import numbers
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._arguments import choice, integer
from ._arrays import Input, TypeLike, dtype_name, from_dlpack

#: Gives the start and size of the host's buffer around an address, if there is one.
Finder: TypeAlias = Callable[[int], tuple[int, int] | None]

#: The bits of each `TensorMap::Type`, in its order.
ELEMENT_BITS = {
    **{"u8": 8, "u16": 16, "u32": 32, "s32": 32, "u64": 64, "s64": 64, "f16": 16, "f32": 32},
    **{"f64": 64, "bf16": 16, "f32_ftz": 32, "tf32": 32, "tf32_ftz": 32},
    **{"u4_align8": 4, "u4_align16": 4, "u6_align16": 6},
}
#: Any other dtype is copied as unsigned words.
_ELEMENTS = {
    **{"float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64"},
    **{"int32": "s32", "int64": "s64"},
}
#: In the order of `TensorMap::Swizzle`.
SWIZZLES = (0, 32, 64, 128)
_FLOAT_CODES = {"f16": "<e", "f32": "<f", "f64": "<d"}


class View(NamedTuple):
    """An array or a tensor where it lies. Strides count bytes."""

    owner: object
    address: int  #: Of the element whose indices are all 0.
    extent: range  #: The addresses from its lowest byte to its highest.
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int
    dtype: str
    writable: bool


def _is_array(value: object) -> bool:
    return isinstance(value, np.ndarray | View) or any(
        hasattr(value, method) for method in ("data_ptr", "__dlpack__")
    )


def as_view(name: str, value: Any) -> View:
    """It never copies, since the kernel may write."""
    if isinstance(value, View):
        return value
    if not _is_array(value):
        raise TypeError(f"{name} must be an array or a CPU tensor, not {type(value).__name__}")
    if hasattr(value, "data_ptr"):  # PyTorch's, or Triton's wrapper of one, in any dtype.
        if value.device.type != "cpu":
            raise ValueError(f"{name} is on {value.device}, but must be in the CPU's memory")
        if any(getattr(value, lazy, bool)() for lazy in ("is_neg", "is_conj")):
            raise ValueError(f"{name} is a negated or conjugated view: resolve it first")
        address, itemsize, writable = value.data_ptr(), value.element_size(), True
        strides = tuple(stride * itemsize for stride in value.stride())
    else:
        value = value if isinstance(value, np.ndarray) else from_dlpack(name, value)
        if value.dtype.hasobject or not value.dtype.isnative:
            raise TypeError(f"{name} has dtype {value.dtype}, which a kernel cannot read in place")
        address, itemsize, writable = value.ctypes.data, value.itemsize, value.flags.writeable
        strides = value.strides
    shape = tuple(value.shape)
    spans = [(size - 1) * stride for size, stride in zip(shape, strides, strict=True)]
    start = address + sum(span for span in spans if span < 0)
    end = address + sum(span for span in spans if span > 0) + itemsize
    extent = range(address, address) if 0 in shape else range(start, end)
    dtype = str(value.dtype).removeprefix("torch.")
    return View(value, address, extent, shape, strides, itemsize, dtype, writable)


class TensorMap:
    """A TMA descriptor of an array or a CPU tensor, as an argument of `launch`.

    `box` is in the array's order of axes, and `swizzle` is 0, 32, 64 or 128 bytes. The dtype gives
    the element type, unless `element` names another, such as "tf32". With "u4_align8", "u4_align16"
    or "u6_align16" the array holds packed bytes, and the box counts elements. With `fill_nan`, a
    load gives NaNs outside the array in place of zeros.
    """

    def __init__(
        self,
        array: Input | View,
        box: Sequence[int],
        swizzle: int = 128,
        *,
        element: TypeLike | None = None,
        fill_nan: bool = False,
    ) -> None:
        self._view = view = as_view("array", array)
        if np.ndim(box) != 1 or len(box) != len(view.shape) or not view.shape:
            raise ValueError(f"box is {box}, but must have a size for each axis of {view.shape}")
        if view.shape[-1] > 1 and view.strides[-1] != view.itemsize:
            raise ValueError("the last axis of a tensor map's array must be contiguous")
        if integer("swizzle", swizzle) not in SWIZZLES:
            raise ValueError(f"swizzle is {swizzle}, but must be 0, 32, 64 or 128 bytes")
        if element is None:
            element = _ELEMENTS.get(view.dtype, f"u{8 * view.itemsize}")
        elif dtype := dtype_name(element):
            sized: Any = np.dtype(element) if isinstance(element, type) else element
            element = _ELEMENTS.get(dtype) or f"u{8 * sized.itemsize}"
        element = choice("element", element, ELEMENT_BITS)
        bits = ELEMENT_BITS[element]
        columns, rest = divmod(view.shape[-1] * view.itemsize * 8, bits)
        if rest:
            raise ValueError(f"a row of the array is not a whole number of {element} elements")
        self._type = list(ELEMENT_BITS).index(element)
        self._shape = [*view.shape[:-1], columns]
        self._strides = [integer("a stride", each, 0, 2**63) for each in view.strides[:-1]]
        self._box = [integer("a size of box", size) for size in box]
        self._swizzle, self._fill_nan = SWIZZLES.index(swizzle), bool(fill_nan)
        self._encode(256)  # So that the library refuses a bad map where it is made.

    def _encode(self, address: int) -> bytes:
        sizes = self._shape[::-1], self._strides[::-1], self._box[::-1]
        return _core.encode_tensor_map(self._type, address, *sizes, self._swizzle, self._fill_nan)


class Parameter(NamedTuple):
    name: str
    type: str
    size: int
    is_pointer: bool

    def __str__(self) -> str:
        if self.is_pointer:
            return "a pointer"
        return f"a struct of {self.size} bytes" if self.is_struct() else f"a .{self.type}"

    def is_struct(self) -> bool:
        return self.type == "b8" and self.size > 1


class Arguments:
    """Gives arrays their device addresses, and keeps them alive for one launch."""

    def __init__(self, find: Finder | None) -> None:
        self.memory = _core.KernelMemory(find)
        self._buffers: dict[tuple[range, bool], tuple[int, View]] = {}

    def _address(self, view: View) -> int:
        key = view.extent, view.writable
        if key not in self._buffers:
            start = self.memory.add(view.extent.start, len(view.extent), view.writable)
            self._buffers[key] = start, view
        return self._buffers[key][0] + view.address - view.extent.start

    def convert(self, index: int, value: object, parameter: Parameter) -> bytes:
        name = f"args[{index}]"
        takes_address = parameter.size == 8 and parameter.type not in _FLOAT_CODES
        given = None
        if isinstance(value, TensorMap):
            given = value._encode(self._address(value._view))
            if takes_address:
                return self.convert(index, np.frombuffer(given, np.uint8), parameter)
        elif value is None or _is_array(value):
            if takes_address:
                address = 0 if value is None else self._address(as_view(name, value))
                given = address.to_bytes(8, "little")
        elif isinstance(value, bytes | bytearray | np.void):
            given = value.tobytes() if isinstance(value, np.void) else bytes(value)
            if len(given) != parameter.size:
                raise ValueError(
                    f"{name} has {len(given)} bytes, but {parameter.name} takes {parameter.size}"
                )
        elif not parameter.is_pointer:
            given = _number(name, value, parameter)
        if given is None or len(given) != parameter.size:
            advice = ": pass an array, or None for null" if parameter.is_pointer else ""
            kind = "None" if value is None else f"of type {type(value).__name__}"
            raise TypeError(f"{name} is {kind}, but {parameter.name} is {parameter}{advice}")
        return given


def _number(name: str, value: Any, parameter: Parameter) -> bytes | None:
    if isinstance(value, np.generic):
        if parameter.type.startswith("b") and value.dtype.kind not in "biu":
            return value.tobytes()  # PTX has a half or a bfloat16 only as untyped bits.
        value = value.item()
    if code := _FLOAT_CODES.get(parameter.type):
        try:
            return struct.pack(code, float(value)) if isinstance(value, numbers.Real) else None
        except OverflowError:
            raise ValueError(f"{name} is {value}, which is too large for {parameter}") from None
    if parameter.is_struct() or not isinstance(value, numbers.Integral):
        return None
    # Compilers declare signed parameters as .u32 and .u64 too.
    half = 2 ** (8 * parameter.size - 1)
    number = integer(name, value, -half, half - 1 if parameter.type[0] == "s" else 2 * half - 1)
    return number.to_bytes(parameter.size, "little", signed=number < 0)
