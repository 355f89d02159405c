"""The dispatch mode behind `tcgen05.torch`, which sees every operator that a thread runs."""

from __future__ import annotations

import contextlib
import functools
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from ._arrays import DTYPES
from ._torch_names import NO_MODULE, Names, Place, is_training
from ._torch_plans import Plan, Plans
from ._torch_products import SCALED, TYPES, Product, Weights, difference, read_product
from ._torch_report import Launch, Records, Tally

_WITH_VECTOR = "a product with a vector"
#: Operators that multiply matrices, by their names. The first match says why one is not taken.
_PRODUCTS = {
    r".*(reorder|prepack|flatten_weight).*": None,
    r".*(attention|transformer).*": "fused attention",
    r".*conv(?!ert).*": "a convolution",
    r".*(rnn|lstm|gru)(_.*)?": "a recurrent cell",
    r"(add)?mv_?|v?dot|addr_?": _WITH_VECTOR,
    r"_int_mm|.*(int\d|quant).*(mm|matmul).*": "quantised by PyTorch",
    r"_?linalg_(?!vector_norm|cross|check).*|cholesky.*|ormqr|triangular_solve": "linear algebra",
    r".*(mm|matmul|(?<![a-z])linear)(_(?!.*1d).*)?|_trilinear|_cdist_forward|_euclidean_dist": (
        "not a product that emulate takes"
    ),
    r"affine_grid_generator": "not a product that emulate takes",
}
_UNKNOWN = "an operator that may hide a product"
#: Libraries of operators that multiply nothing.
_HARMLESS = ("profiler", "prim", "c10d", "_c10d_functional")
#: Dropout and batch statistics, whose effect could be taken for the arithmetic's.
_TRAINING = ("bernoulli_", "native_dropout", "native_batch_norm")
_KEYS = torch._C.DispatchKey
_emulating: set[int] = set()  # Threads.


class _Operator(NamedTuple):
    name: str
    reason: str | None  #: None if it is no product.
    composite: Any  #: The dispatch key of a kernel that only calls other operators, or None.
    writes: tuple[tuple[int, str], ...]  #: The positions and names of arguments.


@functools.cache
def _describe(func: Any) -> _Operator:
    if isinstance(func, torch._ops.HigherOrderOperator):  # Such as flex_attention and cond.
        return _Operator(func.name(), _UNKNOWN, None, ())
    name = func.overloadpacket.__name__
    if func.namespace == "aten":
        reason = next((why for names, why in _PRODUCTS.items() if re.fullmatch(names, name)), None)
    else:
        name = f"{func.namespace}::{name}"
        reason = None if func.namespace in _HARMLESS else _UNKNOWN

    def has_kernel(key: Any) -> bool:
        known = torch._C._dispatch_has_kernel(func.name())
        return bool(known and torch._C._dispatch_has_kernel_for_dispatch_key(func.name(), key))

    writes = tuple(
        (position, argument.name)
        for position, argument in enumerate(func._schema.arguments)
        if argument.alias_info and argument.alias_info.is_write
    )
    composite = None
    if func is torch.ops.aten.linear.out:
        composite = _KEYS.CompositeExplicitAutograd
    elif has_kernel(_KEYS.CompositeImplicitAutograd) and not has_kernel(_KEYS.CPU):
        composite = _KEYS.CompositeImplicitAutograd
    return _Operator(name, reason, composite, writes)


def _tensors(values: Any) -> list[Any]:
    return [value for value in values if isinstance(value, torch.Tensor)]


def _refuse_backward(_: object = None) -> NoReturn:
    raise RuntimeError(
        "tcgen05.torch.emulate is for inference only: there is no backward pass inside it, "
        "or through what it computed"
    )


class _Vecdots(TorchFunctionMode):  # type: ignore[misc]
    """Reports linalg.vecdot, which reaches a dispatch mode only as `mul` and `sum`."""

    def __init__(self, report: Callable[[Any], None]) -> None:
        super().__init__()
        self._report = report

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        if func is torch.linalg.vecdot:
            self._report((*args, *kwargs.values()))
        return result


class Mode(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # It would cost time in every operator, and `installed` turns compiling off.

    def __init__(self, plans: Plans, records: Records, model: Any, measure_error: bool) -> None:
        super().__init__()
        self._plans, self._records, self._measure_error = plans, records, measure_error
        self._names, self._weights = Names(model), Weights()
        self._warned: set[tuple[str, str]] = set()
        if model is not None:
            plans.require_known(self._names.known)

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        thread = threading.get_ident()
        if thread in _emulating:
            raise RuntimeError("emulate is already in force: use `layers` to mix operations")
        with contextlib.ExitStack() as exits:
            _emulating.add(thread)
            exits.callback(_emulating.remove, thread)
            exits.callback(self._weights.clear)
            # Under a function mode nn.Transformer also leaves its fast path, which would fuse its
            # linear layers out of sight.
            exits.enter_context(_Vecdots(self._skip_vecdot))
            watch = torch.nn.modules.module.register_module_forward_pre_hook(self._watch_threads)
            exits.callback(watch.remove)
            # Nothing is saved for a backward pass, so one fails even after the block.
            exits.enter_context(
                torch.autograd.graph.saved_tensors_hooks(lambda _: None, _refuse_backward)
            )
            exits.enter_context(torch.compiler.set_stance("force_eager"))
            exits.enter_context(self)
            yield
        self._plans.require_known(self._names.known)
        self._plans.warn_of_unused()
        self._require_a_product()

    def _require_a_product(self) -> None:
        """A model that ran wholly natively, say on a GPU, would seem to lose no accuracy."""
        left = [each for each in self._records.skipped() if each.name != NO_MODULE]
        if left and not self._records.taken:
            reasons = "; ".join(dict.fromkeys(each.reason for each in left))
            raise ValueError(
                f"emulate took none of the model's products, so its results are PyTorch's own: "
                f"{reasons}. It takes f32, bf16 and f16 products on the CPU, in this thread"
            )

    def _watch_threads(self, module: Any, args: Any) -> None:
        """A mode sees one thread. Of the others, only the calls of modules can be seen."""
        if threading.get_ident() in _emulating or isinstance(module, torch.nn.Embedding):
            return
        if any(weight.ndim > 1 for weight in module.parameters(recurse=False)):
            self._skip(self._names.place(), "forward", args, "on another thread")

    def _skip_vecdot(self, args: Any) -> None:
        place = self._names.place()
        self._plans.choose(place.names)
        self._skip(place, "linalg_vecdot", args, _WITH_VECTOR)

    def _skip(self, place: Place, function: str, args: Any, reason: str) -> None:
        shapes = tuple(() if each.is_nested else tuple(each.shape) for each in _tensors(args))
        self._records.left[place.label, function, shapes, reason] += 1

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if any(each.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__ for each in types):
            return NotImplemented  # The subclass goes first, and the mode sees what it does.
        operator = _describe(func)
        # Under inference_mode, linear and matmul arrive whole.
        if operator.composite is not None and not any(each.is_nested for each in _tensors(args)):
            with self:
                return func._op_dk(operator.composite, *args, **kwargs)
        if operator.name in _TRAINING and is_training():
            self._warn_once(
                "the model",
                "it is in training mode, which changes its results: call its eval()",
                RuntimeWarning,
            )
        if operator.reason:
            result = self._multiply(func, operator, args, kwargs)
        else:
            result = func(*args, **kwargs)
        for position, name in operator.writes:
            written = args[position] if position < len(args) else kwargs.get(name)
            for tensor in written if isinstance(written, list | tuple) else [written]:
                self._weights.forget(tensor)
        return result

    def _multiply(self, func: Any, operator: _Operator, args: Any, kwargs: Any) -> Any:
        if torch._C._current_graph_task_id() != -1:
            _refuse_backward()
        product = read_product(operator.name, args, kwargs)
        reason = product.why_not() if product else operator.reason
        out = args[0] if operator.name.endswith("_") else kwargs.get("out")
        if product and out is not None and out.dtype != product.dtype:
            reason = "mixed types"
        if product is None or reason:
            place = self._names.place()
            self._plans.choose(place.names)  # Its name was not in vain.
        elif 0 in product.a.shape or 0 in product.b.shape:  # Nothing is multiplied.
            return func(*args, **kwargs)
        else:
            place = self._names.place([("b", product.b), ("a", product.a)])
            plan = self._plans.choose(place.names)
            if isinstance(plan, Plan):
                d, tally = self._take(operator.name, product, plan, place)
                # The native product must not write to `out`, which may be one of its inputs.
                if "out" in kwargs:
                    kwargs = kwargs | {"out": torch.empty_like(d)}
                elif out is not None:
                    args = out.clone(), *args[1:]
                self._compare(product, d, tally, func, args, kwargs)
                if out is None:
                    return d
                return (out.resize_(d.shape) if "out" in kwargs else out).copy_(d)
            reason = plan
        result = func(*args, **kwargs)
        self._skip(place, operator.name, args, str(reason))
        return result

    @contextlib.contextmanager
    def _speaking_of(self, layer: str) -> Iterator[None]:
        """Names the layer in gemm's errors and warnings, and gives each kind of warning once."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                yield
            except ValueError as error:
                raise ValueError(f"{layer}: {error}") from None
        for warning in caught:
            self._warn_once(layer, str(warning.message), warning.category)

    def _warn_once(self, subject: str, message: str, category: type[Warning]) -> None:
        kind = subject, re.sub(r"\d+", "", message)
        if kind not in self._warned:
            self._warned.add(kind)
            warnings.warn(f"{subject}: {message}", category, stacklevel=1)

    def _take(self, function: str, product: Product, plan: Plan, place: Place) -> tuple[Any, Tally]:
        shape = *product.a.shape[:-1], product.b.shape[-1]
        product = product.folded()
        with self._speaking_of(f"{function} in {place.label}"):
            d = product.compute(plan, self._weights, place.weights)
        rules: tuple[str | None, str | None]
        if scaling := product.scaling:
            operation, rules = scaling["op"], (scaling.get("recipe"), None)
        else:
            operation, rules = plan.operation, (plan.recipe, plan.scale_rounding)
        quantises = not scaling and DTYPES[operation.a_type].itemsize == 1
        launch = Launch(
            place.label,
            function,
            *product.sizes(),
            operation.name,
            *rules,
            TYPES[product.dtype],
            place.weights,
            quantises,
        )
        tally = self._records.taken.setdefault(launch, Tally(plan))
        tally.calls += 1
        return d.view(shape), tally

    def _compare(
        self, product: Product, d: Any, tally: Tally, func: Any, args: Any, kwargs: Any
    ) -> None:
        if not self._measure_error:
            return
        try:
            native = func(*args, **kwargs)
        except (RuntimeError, ValueError):
            if func.overloadpacket.__name__ in SCALED:  # The CPU lacks most scalings.
                return
            raise
        # PyTorch leaves the rows after the last group unwritten.
        rows = slice(product.ends[-1] if product.ends else None)
        tally.add_error(*difference(d[rows], native[rows]))
