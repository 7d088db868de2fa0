"""Applying ``--cfg-options`` so that a mistyped key is an error, not a setting nothing reads."""

import ast
import inspect
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from mmengine import registry
from mmengine.config import Config, DictAction
from mmengine.runner import Runner
from torch.utils.data import DataLoader

from mmtex import layers
from mmtex.errors import UserError

# Read from a config by the runners, though their constructors do not list them.
_RUNNER_KEYS = {
    *("activation_checkpointing", "compile", "efficient_conv_bn_eval", "find_unused_parameters"),
    *("may_start_afresh", "model_wrapper_cfg", "recipe", "resume_from", "runner_type", "sync_bn"),
    *("accelerate", "data_check", "device", "tta_model", "tta_pipeline"),
}
# The keys of the sections that name no type.
_SECTION_KEYS = {
    "randomness": {"seed", "deterministic", "diff_rank_seed"},
    "data_check": {"allow_duplicates"},
    "recipe": {"batch_size", "images", "iters"},
    "auto_scale_lr": {"enable", "base_batch_size"},
    "optim_wrapper": {"accumulative_counts", "clip_grad", "constructor", "paramwise_cfg", "type"},
    "train_cfg": {"dynamic_intervals", "val_begin", "val_interval"},
    "test_cfg": {"crop_size", "fp16", "keep_logits", "mode", "stride", "window"},
    "init_cfg": {"checkpoint", "prefix"},
    "default_hooks": {"checkpoint", "logger", "visualization"},
}
_REGISTRIES = {
    "model": registry.MODELS,
    "pipeline": registry.TRANSFORMS,
    "dataset": registry.DATASETS,
    "sampler": registry.DATA_SAMPLERS,
    "hooks": registry.HOOKS,
    "evaluator": registry.METRICS,
    "optimizer": registry.OPTIMIZERS,
    "optim_wrapper": registry.OPTIM_WRAPPERS,
    "param_scheduler": registry.PARAM_SCHEDULERS,
    "_cfg": registry.LOOPS,
}


def parse_overrides(pairs: Iterable[str]) -> dict[str, Any]:
    """Read ``key=value`` as OpenMMLab's tools do, and Python literals and spaces as well."""
    options = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise UserError(f"--cfg-options takes key=value, but got {pair!r}.")
        options[key] = _parse_value(text)
    return options


def apply_overrides(cfg: Config, options: Mapping[str, Any]) -> None:
    for key in options:
        if not key.startswith("+"):
            _check_key(cfg, key, options)
    for key, value in options.items():
        *sections, _ = key.removeprefix("+").split(".")
        node = cfg
        for section in sections:  # mmengine cannot merge into None.
            if isinstance(node, dict | Config) and node.get(section, {}) is None:
                node[section] = {}
            node = _child(node, section)
        cfg.merge_from_dict({key.removeprefix("+"): value})


def _parse_value(text: str) -> Any:
    if not text.startswith(("[", "(", "{", "'", '"')):
        return DictAction._parse_iterable(text) if " " not in text else text
    try:
        value = ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return DictAction._parse_iterable(text)
    # Quotes around a list only shield it from the shell.
    return _parse_value(value) if isinstance(value, str) and value.startswith(("[", "(")) else value


def _child(node: Any, part: str) -> Any:
    if isinstance(node, list | tuple):
        return node[int(part)] if part.isdigit() and int(part) < len(node) else None
    return node.get(part) if isinstance(node, dict | Config) else None


def _check_key(cfg: Config, key: str, options: Mapping[str, Any]) -> None:
    node: Any = cfg
    parts = key.split(".")
    if parts[0] in cfg and parts[0] not in _unlisted_keys([], None, None):
        raise UserError(
            f"--cfg-options {key} changes nothing: {parts[0]} was copied to where it is used when "
            "the config was read. Set it there, under model or a dataloader."
        )
    for depth, part in enumerate(parts):
        path = parts[:depth]
        if node is None:  # A new section, which its own constructor will check.
            return
        if isinstance(node, list | tuple):
            known = {str(index) for index in range(len(node))}
        elif isinstance(node, dict | Config):
            known = {*node.keys(), "_delete_"}
            if part not in known:
                kind = options.get(".".join([*path, "type"]), node.get("type"))
                known |= _unlisted_keys(path, kind, cfg.get("default_scope"))
        else:
            raise UserError(f"--cfg-options {key}: {'.'.join(path)} is {node!r} and has no keys.")
        if part not in known:
            nearest = get_close_matches(part, known, n=1, cutoff=0)[:1]
            hint = "".join(f" The nearest is {'.'.join([*path, name])}." for name in nearest)
            raise UserError(
                f"--cfg-options {key}: the config has no {'.'.join([*path, part])}.{hint} "
                f"To add a key on purpose, write +{key}=..."
            )
        node = _child(node, part)


def _unlisted_keys(path: list[str], kind: Any, scope: str | None) -> set[str]:
    """The keys that a section accepts although the config leaves them at their defaults."""
    if not path:
        return _arguments(Runner) | _RUNNER_KEYS
    if path[-1].endswith("_dataloader"):
        return _arguments(DataLoader) | {"num_batch_per_epoch"}
    keys = set(_SECTION_KEYS.get(path[-1], ()))
    roots = (r for word, r in _REGISTRIES.items() if any(p.endswith(word) for p in path))
    if isinstance(kind, str) and (root := next(roots, None)) is not None:
        with root.switch_scope_and_registry(scope) as scoped:
            kind = scoped.get(kind)
    if inspect.isclass(kind):
        keys |= _arguments(kind)
        if kind.__module__.startswith("mmtex.models"):  # These pass their options to a layer.
            keys |= {"norm_cfg", "out_indices"}.union(
                *(_arguments(getattr(layers, n)) for n in layers.__all__)
            )
    return keys


def _arguments(cls: type) -> set[str]:
    constructors = (vars(base)["__init__"] for base in cls.__mro__ if "__init__" in vars(base))
    parameters = (p for init in constructors for p in inspect.signature(init).parameters.values())
    return {p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
