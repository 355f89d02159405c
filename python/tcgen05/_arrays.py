"""From whatever the caller holds to NumPy arrays, and between those and the extension."""

import math
from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import choice, text


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> Any: ...


class TorchDtype(Protocol):
    @property
    def is_floating_point(self) -> bool: ...


#: A format's name, or a dtype of NumPy, ml_dtypes or PyTorch.
TypeLike: TypeAlias = str | np.dtype[Any] | type | TorchDtype
Array: TypeAlias = NDArray[Any]
Input: TypeAlias = ArrayLike | SupportsDLPack
Items: TypeAlias = tuple[Array, str, str]

#: The dtype that holds each format. Where two formats share one, it stands for the first.
DTYPES: dict[str, np.dtype[Any]] = {
    "f32": np.dtype(np.float32),
    "tf32": np.dtype(np.float32),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f16": np.dtype(np.float16),
    "e5m2": np.dtype(ml_dtypes.float8_e5m2),
    "e4m3": np.dtype(ml_dtypes.float8_e4m3fn),
    "e3m2": np.dtype(ml_dtypes.float6_e3m2fn),
    "e2m3": np.dtype(ml_dtypes.float6_e2m3fn),
    "e2m1": np.dtype(ml_dtypes.float4_e2m1fn),
    "ue4m3": np.dtype(ml_dtypes.float8_e4m3fn),
    "ue8m0": np.dtype(ml_dtypes.float8_e8m0fnu),
    "u8": np.dtype(np.uint8),
    "s8": np.dtype(np.int8),
    "u4": np.dtype(ml_dtypes.uint4),
    "s4": np.dtype(ml_dtypes.int4),
    "s32": np.dtype(np.int32),
}
FORMATS = {dtype: name for name, dtype in reversed(DTYPES.items())}
#: Two e2m1 words in a byte: PyTorch's float4_e2m1fn_x2, which ml_dtypes lacks.
E2M1_PAIRS = np.dtype([("e2m1_x2", np.uint8)])

_INTEGERS = {
    np.dtype(f"{kind}{size}"): f"{sign}{8 * size}"
    for kind, sign in ("uu", "is")
    for size in (1, 2, 4, 8)
}
NIBBLES = {DTYPES["u4"]: np.uint8, DTYPES["s4"]: np.int8}
#: ml_dtypes keeps these in the low bits of a byte.
_NARROW_FLOAT_BITS = {DTYPES["e2m1"]: 4, DTYPES["e2m3"]: 6, DTYPES["e3m2"]: 6}
#: The names of the C++ `Dtype`.
_ITEM_TYPES = FORMATS | _INTEGERS | {np.dtype(np.float64): "f64", E2M1_PAIRS: "u8"}
_OTHER_SPELLINGS = {dtype.name: format for dtype, format in FORMATS.items()} | {
    "float4_e2m1fn_x2": "e2m1",
    "fp32": "f32",
    "fp16": "f16",
    "fp8": "e4m3",
    "fp4": "e2m1",
    "i8": "s8",
    "e8m0": "ue8m0",
}
#: By DLPack's code, bits and lanes.
_DLPACK_DTYPES = {
    **{(int(each.kind == "u"), 8 * each.itemsize, 1): each for each in _INTEGERS},
    **{(2, 8 * size, 1): np.dtype(f"f{size}") for size in (2, 4, 8)},
    (4, 16, 1): DTYPES["bf16"],
    (10, 8, 1): DTYPES["e4m3"],
    (12, 8, 1): DTYPES["e5m2"],
    (14, 8, 1): DTYPES["ue8m0"],
    (17, 4, 2): E2M1_PAIRS,
}
_HOST_MEMORY = (1, 3, 11)  # DLPack's CPU, and the pinned memory of CUDA and ROCm.


class _Memory:
    """Shows NumPy a tensor's memory, and keeps the tensor alive."""

    def __init__(self, owner: object, **interface: object) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, **interface}


def from_dlpack(name: str, tensor: Any) -> Array:
    """As numpy.from_dlpack, which refuses the dtypes that matter here."""
    try:
        if tensor.__dlpack_device__()[0] not in _HOST_MEMORY:
            raise ValueError("it is not in the CPU's memory")
        if hasattr(tensor, "is_neg") and tensor.is_neg():
            raise ValueError("it is a negated view")
        try:
            capsule = tensor.__dlpack__(max_version=(1, 1))
        except TypeError:  # An exporter from before DLPack 1.
            capsule = tensor.__dlpack__()
    except (BufferError, RuntimeError, ValueError) as error:
        raise ValueError(f"{name} cannot be used: {error}") from None
    imported = _core.import_dlpack(capsule)
    if imported is None or imported[4] not in _DLPACK_DTYPES:
        raise _unusable(name, getattr(tensor, "dtype", "unknown"))
    owner, address, shape, strides, code, writable = imported
    dtype = _DLPACK_DTYPES[code]
    if 0 in shape:  # Its address may be null.
        return np.empty(shape, dtype)
    memory = _Memory(
        owner,
        data=(address, not writable),
        shape=tuple(shape),
        strides=tuple(stride * dtype.itemsize for stride in strides),
        typestr=f"u{dtype.itemsize}",
    )
    return np.asarray(memory).view(dtype)


def _unusable(name: str, dtype: object) -> TypeError:
    return TypeError(
        f"{name} has dtype {dtype}, but must hold integers, float16, float32, float64, bfloat16, "
        "float8_e5m2, float8_e4m3fn, float8_e8m0fnu, or a float6 or float4 type"
    )


def _from_sequence(name: str, value: Any) -> Array:
    if hasattr(value, "_fields") and type(value).__module__.startswith(f"{__package__}."):
        parts = ", ".join(value._fields)
        raise TypeError(f"{name} is a {type(value).__name__}: pass its parts ({parts}) one by one")
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} is ragged: its rows differ in length") from None
    # NumPy turns integers that share no 64-bit type into objects, or into floats.
    huge = array.dtype == np.float64 and np.abs(array).max(initial=0) >= 2**63
    if (huge or array.dtype == object) and all(
        isinstance(item, int) for item in np.asarray(value, object).flat
    ):
        raise ValueError(f"{name} holds an integer that is too large for a word")
    return array


def _largest_byte(array: Array) -> int:
    # A broadcast axis is read once, however long it is.
    stored = array[(*(slice(None if stride else 1) for stride in array.strides), ...)]
    return int(stored.view(np.uint8).max(initial=0))


def as_array(name: str, value: Any) -> Array:
    """The argument in a dtype and a layout that the library reads. It copies only if it must."""
    if isinstance(value, np.ndarray | np.generic):
        if type(value) is not np.ndarray and np.ma.is_masked(value):
            raise ValueError(f"{name} has masked elements: fill them first")
        array = np.asarray(value)
    elif hasattr(value, "__dlpack__"):
        # PyTorch will not export a parameter, and exports a lazily negated view without its sign.
        is_torch = hasattr(value, "resolve_neg")
        array = from_dlpack(name, value.detach().resolve_neg() if is_torch else value)
    else:
        array = _from_sequence(name, value)
    if not array.dtype.isnative:
        array = array.byteswap().view(array.dtype.newbyteorder())
    if array.dtype not in _ITEM_TYPES:
        raise _unusable(name, array.dtype)
    bits = _NARROW_FLOAT_BITS.get(array.dtype)
    if bits and _largest_byte(array) >> bits:
        raise ValueError(
            f"{name} is {array.dtype}, but has bytes that do not fit {bits} bits. "
            "If they are packed, view them as uint8"
        )
    if not array.flags.aligned or any(s < 0 or s % array.itemsize for s in array.strides):
        array = array.copy()
    return array


def optional_array(name: str, value: Any) -> Array | None:
    return None if value is None else as_array(name, value)


def holds_words(array: Array) -> bool:
    """Whether it is an array of plain integers, which says nothing of a format."""
    return array.dtype in _INTEGERS


def to_items(array: Array, name: str = "") -> Items:
    if array.dtype in NIBBLES:
        array = array.astype(NIBBLES[array.dtype])
    return array.view(f"u{array.itemsize}"), _ITEM_TYPES[array.dtype], name


def as_rows(array: Array) -> Array:
    """A matrix with the array's last axis along its rows."""
    return array.reshape(math.prod(array.shape[:-1]), array.shape[-1] if array.ndim else 1)


def from_rows(words: Any, format: str, like: Array) -> Array:
    """The library's words in the format's dtype, with the leading axes of `like`."""
    shape = (*like.shape[:-1], words.shape[-1]) if like.ndim else ()
    return np.asarray(words).view(DTYPES[format]).reshape(shape)


def holds_signed(array: Array) -> bool:
    """Whether it is an array of plain signed integers, which in an operand are numbers."""
    return holds_words(array) and array.dtype.kind == "i"


def dtype_name(value: object) -> str | None:
    """Such as "bfloat16", if the value is a dtype of NumPy, ml_dtypes or PyTorch."""
    if isinstance(value, np.dtype):
        return value.name
    if isinstance(value, type) and issubclass(value, np.generic):
        return value.__name__
    if (type(value).__module__, type(value).__name__) == ("torch", "dtype"):
        return str(value).removeprefix("torch.")
    return None


def name_among(types: Mapping[np.dtype[Any], str], value: Any) -> Any:
    """A front end's name for a dtype. Anything else is returned as it is."""
    given = dtype_name(value)
    return next((name for dtype, name in types.items() if dtype.name == given), given or value)


def type_text(name: str, value: object) -> str:
    """The format that a dtype stands for. Text is kept, unless it spells a format another way."""
    if dtype := dtype_name(value):
        if dtype not in _OTHER_SPELLINGS:
            raise ValueError(f"{name} is {dtype}, which is not a format of any tensor core here")
        return _OTHER_SPELLINGS[dtype]
    spelling = text(name, value)
    if format := _OTHER_SPELLINGS.get(spelling.removeprefix("torch.")):
        raise ValueError(f"{name} is {value!r}: write {format!r}")
    return spelling


def format_name(name: str, value: object) -> str:
    return choice(name, type_text(name, value), DTYPES)


def scale_format_name(value: object) -> str:
    """As a scale's dtype, float8_e4m3fn stands for ue4m3."""
    return "ue4m3" if dtype_name(value) == "float8_e4m3fn" else format_name("scale_type", value)
