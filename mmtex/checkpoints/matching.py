"""Loading weights so that a mismatch is an error. mmengine warns and carries on."""

import re
from collections import OrderedDict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from torch import Tensor, nn

from mmtex.checkpoints.provenance import Provenance
from mmtex.checkpoints.sources import CHECKED, locate, read_source
from mmtex.errors import UserError
from mmtex.wording import some_of

_ESCAPE = "If that is intended, list patterns of their names in the config's `may_start_afresh`."


def load_exactly(model: nn.Module, state: dict[str, Tensor], source: str) -> None:
    """Load for testing or resuming: the file and the model must hold the same tensors."""
    missing, unused, resized = _load(model, state)
    faults = {"lacks": missing, "has other shapes for": resized, "also holds": unused}
    if found := [f"{fault} {_some(keys)}" for fault, keys in faults.items() if keys]:
        raise UserError(
            f"{source} does not fit this config's model: it {', and '.join(found)}. "
            "Use the config that it was trained with, which is in its work folder."
        )


def load_for_fine_tuning(
    model: nn.Module, state: dict[str, Tensor], source: str, may_start_afresh: Sequence[str] = ()
) -> str:
    """Load all but new texture modules and classifiers of another size, and say what was left."""
    missing, unused, resized = _load(model, state)
    new = _new_modules(model, missing)
    classifiers = [key for key in resized if _is_classifier(model, key, state.get(key))]
    others = [key for key in missing + resized if not key.startswith(new)]
    others = [key for key in others if key not in classifiers]
    if faults := _unexcused(others, may_start_afresh):
        raise UserError(
            f"load_from={source} lacks, or has other shapes for, {_some(faults)}. Only a new DSR, "
            f"CLASS neck or refiner, and a classifier of another size, may start afresh. {_ESCAPE} "
            "For a backbone's weights alone, use --backbone-weights."
        )
    return _summary(
        source,
        {"new": new, "classifier of another size": classifiers, "afresh": others, "unused": unused},
    )


def initialise(model: nn.Module, may_start_afresh: Sequence[str] = ()) -> list[str]:
    """Run ``init_weights``, check that pretrained parts are covered, and say what was loaded."""
    sources = {}
    for name, _, init_cfg in _pretrained_parts(model):
        sources[name] = str(init_cfg["checkpoint"]).removeprefix(CHECKED)
        init_cfg["checkpoint"] = CHECKED + sources[name]
    with _recording_loads(model) as loaded:
        model.init_weights()  # type: ignore[operator]

    summaries = []
    for name, source in sources.items():
        keys = [key for key, _ in model.get_submodule(name).named_parameters(prefix=name)]
        missing = [key for key in keys if key not in loaded]
        new = _new_modules(model, missing)
        others = [key for key in missing if not key.startswith(new)]
        if faults := _unexcused(others, may_start_afresh):
            raise UserError(
                f"{source} does not cover the {name or 'model'}: it lacks, or has other shapes "
                f"for, {_some(faults)}. Check the architecture and init_cfg's prefix. {_ESCAPE}"
            )
        summary = _summary(source, {"new": new, "afresh": others})
        summaries.append(f"{name or 'model'} from {summary}")
    return summaries


def pretrained_provenance(model: nn.Module) -> Provenance:
    """What the checkpoints that its parts start from were trained on, if mmtex wrote them."""
    provenance = Provenance()
    for _, _, init_cfg in _pretrained_parts(model):
        source = str(init_cfg["checkpoint"]).removeprefix(CHECKED)
        if locate(source).suffix != ".safetensors":  # Such a file holds weights alone.
            provenance = provenance.then(*read_source(source).provenance.sets)
    return provenance


def forget_pretrained(model: nn.Module) -> None:
    """Spare the download of weights that a checkpoint is about to replace."""
    for _, module, _ in list(_pretrained_parts(model)):
        module.init_cfg = None
        module._is_init = True


def _pretrained_parts(model: nn.Module) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    for name, module in model.named_modules():
        init_cfg = getattr(module, "init_cfg", None)
        for entry in init_cfg if isinstance(init_cfg, list) else [init_cfg]:
            if isinstance(entry, dict) and entry.get("type") == "Pretrained":
                yield name, module, entry


@contextmanager
def _recording_loads(model: nn.Module) -> Iterator[set[str]]:
    """Collect the parameters that get loaded. Many backbones load in their own way."""
    names = {module: name for name, module in model.named_modules()}
    loaded: set[str] = set()

    def record(module: nn.Module, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
        for key, parameter in module.named_parameters(recurse=False):
            if getattr(state.get(prefix + key), "shape", None) == parameter.shape:
                loaded.add(f"{names[module]}.{key}".lstrip("."))

    hooks = [module._register_load_state_dict_pre_hook(record, True) for module in names]
    try:
        yield loaded
    finally:
        for hook in hooks:
            hook.remove()


def _load(model: nn.Module, state: dict[str, Tensor]) -> tuple[list[str], list[str], list[str]]:
    """Load what fits; return the keys that are missing, unused and of another shape."""
    own = model.state_dict()
    fitting = OrderedDict((key.removeprefix("module."), value) for key, value in state.items())
    resized = [k for k, value in fitting.items() if k in own and own[k].shape != value.shape]
    for key in resized:
        del fitting[key]
    # Without the modules' versions, those that convert old keys would convert new ones.
    fitting._metadata = getattr(state, "_metadata", own._metadata)  # type: ignore[attr-defined]
    try:
        missing, unused = model.load_state_dict(fitting, strict=False)
    except RuntimeError as error:  # A key that a load hook renamed has another shape.
        raise UserError(str(error)) from error
    missing = [key for key in missing if key not in resized and "num_batches_tracked" not in key]
    return missing, unused, resized


def _new_modules(model: nn.Module, missing: Collection[str]) -> tuple[str, ...]:
    """The prefixes of identity-when-new modules of which no parameter was loaded."""
    absent, prefixes = set(missing), list[str]()
    for name, module in model.named_modules():
        if getattr(module, "identity_when_new", False) and not name.startswith(tuple(prefixes)):
            keys = {key for key, _ in module.named_parameters(prefix=name)}
            if keys <= absent:
                prefixes.append(f"{name}.")
    return tuple(prefixes)


def _is_classifier(model: nn.Module, key: str, stored: Tensor | None) -> bool:
    """Whether a tensor differs from the stored one only in having a row for each class."""
    parts = key.split(".")
    owners = (model.get_submodule(".".join(parts[:depth])) for depth in range(len(parts)))
    heads = [owner for owner in owners if hasattr(owner, "num_classes")]
    shape = model.state_dict()[key].shape
    rows = [getattr(head, "out_channels", head.num_classes) for head in heads]
    return stored is not None and shape[1:] == stored.shape[1:] and shape[0] in rows


def _unexcused(keys: Sequence[str], patterns: Sequence[str]) -> list[str]:
    patterns = [patterns] if isinstance(patterns, str) else patterns
    return [key for key in keys if not any(re.search(pattern, key) for pattern in patterns)]


def _summary(source: str, left: dict[str, Sequence[str]]) -> str:
    return source + "".join(f"; {why}: {_some(keys)}" for why, keys in left.items() if keys)


def _some(keys: Sequence[str]) -> str:
    return some_of([key.rstrip(".") for key in keys])
