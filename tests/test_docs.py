"""The manual's links lead somewhere, its commands parse, and its examples run."""

import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
from mmengine.registry import MODELS, init_default_scope
from PIL import Image
from skimage import data as photographs
from toy_runs import CHECKOUT, stock_folder, write_classes, write_pairs

from mmtex.apis import load_config
from mmtex.cli.arguments import api_arguments
from mmtex.cli.main import build_parser, main
from mmtex.layers import DSR

PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md"), *CHECKOUT.glob("configs/*/*.md")]
PAGES = {str(path.relative_to(CHECKOUT)): path.read_text() for path in sorted(PAGES)}
WORKED_EXAMPLES = [f"docs/{x}.md" for x in ("own-data", "deploying", "pictures", "extending")]
# What makes each command quick.
SHORTENED = {
    "fit": "--backbone test_resnet --backbone-weights none",
    "train classification": "--epochs 1 --backbone-weights none",
    "train segmentation": "--iters 1 --batch-size 2 --backbone-weights none --cfg-options "
    "model.data_preprocessor.size=(64,64) train_dataloader.dataset.pipeline.3.crop_size=(64,64) "
    "val_dataloader.dataset.pipeline.1.scale=(64,64) "
    "test_dataloader.dataset.pipeline.1.scale=(64,64)",
    "synthesize": "--iters 2",
}


def blocks(page, language=r"\w+"):
    return re.findall(rf"```({language})\n(.*?)```", PAGES[page], re.S)


def commands(script):
    lines = script.replace("\\\n", "").replace("python tools/train.py", "mmtex train")
    found = re.findall(r"^mmtex (.*)", lines.replace(" && ", "\n"), re.M)
    return [shlex.split(x, comments=True) for x in found]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (CHECKOUT / page).parent / file if file else CHECKOUT / page
        assert target.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in target.read_text().lower()


def test_commands_parse_and_name_real_configs():
    found = [x for page in PAGES for _, text in blocks(page, "bash") for x in commands(text)]
    assert len(found) > 20
    for words in found:
        options = vars(build_parser().parse_args(words))
        edits = api_arguments(options)["cfg_options"] if "cfg_options" in options else {}
        for name in filter(None, options.get("configs", [options.get("config")])):
            assert load_config(name, split=options.get("split"), cfg_options=edits).model


@pytest.mark.parametrize("package", ["ops", "layers", "apis", "models", "datasets", "engine"])
def test_the_reference_names_everything_public(package):
    text = PAGES["docs/api.md"] + PAGES["docs/datasets.md"] + PAGES["docs/extending.md"]
    names = import_module(f"mmtex.{package}").__all__
    assert [x for x in names if x[0].isupper() or package in ("ops", "apis") if x not in text] == []


@pytest.mark.parametrize("page", sorted(PAGES.keys() - set(WORKED_EXAMPLES)))
def test_python_snippets_run_and_config_snippets_build(page):
    for _, text in blocks(page, "python"):
        if "import " in text:
            exec(text, {})
            continue
        name = "sem_fpn/fpn_r50_4xb4-160k_ade20k-512x512.py"
        base = f"_base_ = {str(stock_folder('mmseg') / 'configs' / name)!r}\n"
        if "neck=dict" in text:
            base = "_base_ = 'mmtex::baselines/pspnet_r50_ade20k.py'\n"
        Path("snippet.py").write_text(text if text.startswith("_base_") else base + text)
        cfg = load_config("snippet.py")
        if "DSR" in text:
            init_default_scope(cfg.default_scope)
            assert any(isinstance(x, DSR) for x in MODELS.build(cfg.model).modules())


@pytest.mark.slow
def test_the_worked_examples_run_in_order():
    write_classes(Path("photos"), {"brick": 5, "grass": 5})
    write_classes(Path("new_photos"), {"today": 2})
    write_pairs(Path("surfaces"), {"train": 4, "val": 2})
    Path("surfaces/classes.txt").write_text("dark\ngrey\nlight\n")
    Image.fromarray(photographs.brick()).save("brick.png")
    for page in [*WORKED_EXAMPLES, "docs/plugging-in.md"]:
        for language, text in blocks(page, r"\w+" if page in WORKED_EXAMPLES else "bash"):
            if language == "python":
                exec(text, {"__name__": "example"})
            for words in commands(text):
                extra = (x for start, x in SHORTENED.items() if " ".join(words).startswith(start))
                assert main([*words, *next(extra, "").split(), "--traceback"]) == 0, words
    made = ["regions/overlays/today/0.jpg", "runs/segmenter/report/report.html", "with_dsr.py"]
    assert all(Path(name).is_file() for name in made)
