"""Finding the edit that adds DSR or the refiner to a config, and writing it as a config."""

import copy
import inspect
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mmengine.config import Config
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import MODELS, DefaultScope
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from mmtex.config.heads import heads_of
from mmtex.config.loading import load_config
from mmtex.config.mistakes import require_buildable_model
from mmtex.config.pure_python import is_pure_python
from mmtex.errors import UserError
from mmtex.layers import DSR
from mmtex.models.dsr_placement import inner_options, neck_options, run_backbone


def build_model(cfg: Config) -> Any:
    require_buildable_model(cfg)
    description = copy.deepcopy(cfg.model)
    for _, head in heads_of(description):
        if head.get("num_classes", 0) is None:  # The data would decide.
            head["num_classes"] = 2
    with DefaultScope.overwrite_default_scope(cfg.get("default_scope")):
        return revert_sync_batchnorm(MODELS.build(description)).requires_grad_(False).eval()


def training_size(cfg: Config) -> Sequence[int]:
    size = (cfg.model.get("data_preprocessor") or {}).get("size")
    dataset = (cfg.get("train_dataloader") or cfg.get("test_dataloader") or {}).get("dataset", {})
    for step in reversed(dataset.get("pipeline") or dataset.get("dataset", {}).get("pipeline", [])):
        scale = step.get("scale")  # It gives the width first, or is a range of ratios.
        if isinstance(scale, tuple):
            scale = scale[::-1] if isinstance(scale[0], int) else None
        size = size or step.get("crop_size") or step.get("size") or scale
    return (size, size) if isinstance(size, int) else size or (224, 224)


def refiner_edit(source: Path, cfg: Config, image: Tensor) -> tuple[str, str, tuple[int, int]]:
    """The refiner's place in words, the edit, and its parameters and multiply-adds."""
    if cfg.model.type not in ("EncoderDecoder", "mmseg.EncoderDecoder", "mmtex.EncoderDecoder"):
        raise UserError(f"A refiner needs mmseg's EncoderDecoder, and this is a {cfg.model.type}.")
    replace = {"_delete_": True} if "refiner" in cfg.model else {}  # None takes no keys.
    refiner = _source({**replace, "type": "mmtex.DetailRefiner"})
    edit = f'type="mmtex.EncoderDecoder",\n    refiner={refiner}'
    model = build_model(edited(source, cfg, edit))
    return "after the decode head", edit, _cost(model.refiner, lambda: model(image))


def edited(source: Path, cfg: Config, edit: str) -> Config:
    with TemporaryDirectory() as folder:
        base, trial = source, Path(folder, "trial.py")
        if is_pure_python(source):  # mmengine lets no other kind of config inherit from it.
            base = Path(folder, "base.py")
            base.write_text(cfg.pretty_text, "utf-8")
        trial.write_text(config_text(base, cfg, edit), "utf-8")
        return load_config(trial)


def first_edit_that_runs(
    source: Path, cfg: Config, model: Any, image: Tensor
) -> tuple[str, str, tuple[int, int]]:
    fault = "no part of it gives a feature map or a grid of tokens"
    try:
        for place, edit in _places(cfg, model, image):
            try:
                return place, edit, _cost_of_dsr(build_model(edited(source, cfg, edit)), image)
            except (RuntimeError, TypeError) as error:  # The neck may want something else.
                fault = str(error)
    except (RuntimeError, AssertionError, AttributeError) as error:
        fault = f"it does not run on an image alone ({error})"
    raise UserError(
        f"DSR has no place on {cfg.model.backbone.type} at {image.shape[2]} x {image.shape[3]}: "
        f"{fault}. If that is the wrong size, give --size."
    )


def _places(cfg: Config, model: Any, image: Tensor) -> Iterator[tuple[str, str]]:
    """Each in words, and as a keyword of ``model = dict(...)``. A neck is the plainer."""
    takes_neck = any("neck" in inspect.signature(x).parameters for x in type(model).mro()[:-1])
    if takes_neck and (options := neck_options(model, image)):
        options = {"type": "mmtex.DSRNeck", **options}
        other, neck = cfg.model.get("neck"), _source(options)
        if not other:
            replace = {"_delete_": True} if "neck" in cfg.model else {}  # None takes no keys.
            yield "as a neck", f"neck={_source(replace | options)}"
        elif isinstance(other, dict):
            yield "ahead of the neck", f"neck=[{neck}, _base_.model.neck]"
        else:
            yield "ahead of the necks", f"neck=[{neck}, *_base_.model.neck]"
    if options := inner_options(model.backbone, image):
        keys = {"type": "mmtex.WithDSR", "backbone_type": cfg.model.backbone.type, "dsr": options}
        lines = "".join(f"        {key}={_source(value)},\n" for key, value in keys.items())
        yield f"after backbone.{options['after']}", f"backbone=dict(\n{lines}    )"


def _cost_of_dsr(model: Any, image: Tensor) -> tuple[int, int]:
    def run() -> None:
        features = run_backbone(model.backbone, image)
        if not any(part is block for part in model.backbone.modules()):
            model.neck(features)

    block = next(part for part in model.modules() if isinstance(part, DSR))
    return _cost(block, run)


def _cost(part: nn.Module, run: Callable[[], object]) -> tuple[int, int]:
    """A part's parameters, and its multiply-adds on what it is given when its model runs."""
    seen: list[tuple[Tensor, ...]] = []
    with part.register_forward_pre_hook(lambda _, inputs: seen.append(inputs)):
        run()
    with FlopCounterMode(display=False) as counter:
        part(*seen[0])
    return count_parameters(part), counter.get_total_flops() // 2


def count_parameters(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


def config_text(base: str | Path, cfg: Config, edit: str) -> str:
    lines = [
        "# What is added starts as the identity, so the base config's trained weights still apply.",
        f"_base_ = [{_source(str(base))}]",
        f"model = dict(\n    {edit},\n)",
    ]
    if cfg.get("work_dir"):  # The new run must neither resume nor overwrite the one in there.
        lines += ["work_dir = None", "resume = False"]
    return "\n".join([*lines, ""])


def _source(value: Any) -> str:
    if isinstance(value, dict):
        return f"dict({', '.join(f'{key}={_source(item)}' for key, item in value.items())})"
    if not isinstance(value, str):
        return repr(value)
    # mmengine would substitute for text in double braces.
    return json.dumps(value, ensure_ascii=False).replace("{", r"\x7b")
