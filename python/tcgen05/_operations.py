"""Operations, targets and datapaths, and how the arguments of a call select them."""

from __future__ import annotations

import dataclasses
import functools
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypeVar

from . import _core
from ._arguments import integer, optional_text
from ._arrays import TypeLike, type_text

Rounding: TypeAlias = Literal["toward_zero", "nearest_even", "down", "up", "odd", "nearest_away"]
#: Each field of a datapath, with its default.
_FIELDS: dict[str, int | str | None] = json.loads(_core.datapath_defaults())


@dataclasses.dataclass(frozen=True)
class Operation:
    """What one MMA computes. `parse_operation` and `operations` make them, and `str` names one."""

    kind: str
    a_type: str
    b_type: str
    d_type: str
    _: dataclasses.KW_ONLY
    scale_type: str | None = None
    scale_vec: int = 0
    sparse: bool = False
    saturate: bool = False

    @functools.cached_property
    def name(self) -> str:
        """KIND.A.B.D[.SCALE.Nx][.sat][.sp]. Raises ValueError if there is no such operation."""
        return _core.complete_name(dataclasses.astuple(self))

    def __str__(self) -> str:
        return self.name

    @property
    def instruction_k(self) -> int:
        """The depth of the largest instruction."""
        return _core.sizes(self.name, 0)["instruction_k"]

    @property
    def scale_block_k(self) -> int:
        """The depth that one scale covers; 0 without scales."""
        return _core.sizes(self.name, 0)["scale_block_k"]

    def stored_k(self, k: int) -> int:
        """The elements in a row of A: half of `k` when sparse."""
        return _core.sizes(self.name, integer("k", k))["stored_k"]

    def scale_blocks(self, k: int) -> int:
        """The scales in a row of `scale_a` or `scale_b`."""
        return _core.sizes(self.name, integer("k", k))["scale_blocks"]

    def metadata_words(self, k: int) -> int:
        """The 32-bit words in a row of metadata; 0 when dense."""
        return _core.sizes(self.name, integer("k", k))["metadata_words"]


class Target(NamedTuple):
    """Whose arithmetic: an architecture and one of its instruction families."""

    arch: str
    instruction: str


#: For advice only: the instruction that each GPU's fastest kernels use.
_GPUS = {
    "b200": Target("sm_100", "tcgen05"),
    "b300": Target("sm_103", "tcgen05"),
    "h100": Target("sm_90", "wgmma"),
    "h200": Target("sm_90", "wgmma"),
    "a100": Target("sm_80", "mma"),
    "v100": Target("sm_70", "mma"),
}


_Datapath = TypeVar("_Datapath")


def _with_fields(cls: type[_Datapath]) -> type[_Datapath]:
    cls.__annotations__ = dict.fromkeys(_FIELDS, "int | str | None")
    for name, default in _FIELDS.items():
        setattr(cls, name, default)
    return cls


@dataclasses.dataclass(frozen=True, kw_only=True)
@_with_fields
class Datapath:
    """The fields in which floating-point adders differ. Start from `datapath(op)`."""

    if TYPE_CHECKING:

        def __init__(self, **fields: int | str | None) -> None: ...
        def __getattr__(self, name: str) -> Any: ...


OperationLike: TypeAlias = TypeLike | Operation
DatapathLike: TypeAlias = Datapath | Mapping[str, Any] | str


@functools.lru_cache(maxsize=1024)
def _parsed(name: str) -> Operation:
    values = _core.operation_fields(name)
    fields: dict[str, Any] = dict(zip(Operation.__dataclass_fields__, values, strict=True))
    return Operation(**fields)


def parse_operation(op: OperationLike) -> Operation:
    """Takes a full name, a short one such as "bf16", "e4m3.sp", "mxfp8" or "nvfp4", or a dtype."""
    if isinstance(op, Operation):
        return _parsed(op.name)
    return _parsed(type_text("op", op))


def to_target(arch: str | None, instruction: str | None) -> Target:
    """The names as given. The library fills in those that are empty."""
    name = optional_text("arch", arch) or ""
    if name in _GPUS:
        keywords = ", ".join(f"{key}={value!r}" for key, value in _GPUS[name]._asdict().items())
        raise ValueError(f"arch is {arch!r}, which is a GPU: write {keywords}")
    return Target(name, optional_text("instruction", instruction) or "")


def targets() -> list[Target]:
    """The modelled pairs of architecture and instruction, the default first."""
    return [Target(*names) for names in _core.targets()]


def operations(arch: str | None = None, instruction: str | None = None) -> list[Operation]:
    """Every operation of a target: 182 for the B200's tcgen05."""
    return [_parsed(name) for name in _core.operation_names(to_target(arch, instruction))]


def datapath(
    op: OperationLike,
    arch: str | None = None,
    instruction: str | None = None,
    *,
    like: str | None = None,
) -> Datapath:
    """The datapath for a floating-point operation: a target's, or a named one such as "cdna3"."""
    if like is not None and (arch or instruction):
        raise ValueError("like names the datapath, so leave out arch and instruction")
    name, target = parse_operation(op).name, to_target(arch, instruction)
    return Datapath(**json.loads(_core.datapath_json(name, target, optional_text("like", like))))


def as_plain(value: Any) -> Any:
    """For what `json` does not know: NumPy's scalars, a `Datapath`, or another kind of mapping."""
    if hasattr(value, "item"):
        return value.item()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Datapath):
        return vars(value)
    raise TypeError(f"settings cannot hold a {type(value).__name__}")


def to_datapath(given: DatapathLike | None) -> tuple[str, bool] | None:
    """Its JSON, which the library checks, and whether it is a whole datapath."""
    if given is None:
        return None
    if not isinstance(given, Datapath | Mapping | str):
        kind = type(given).__name__
        raise TypeError(f"datapath must be a Datapath, a dict or a name, not {kind}")
    fields = {"like": given} if isinstance(given, str) else given
    return json.dumps(fields, default=as_plain), isinstance(given, Datapath)
