"""The manual's links lead somewhere, its commands parse, and its examples run."""

import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
from mmengine.registry import MODELS, init_default_scope
from PIL import Image
from skimage import data as photographs
from toy_runs import CHECKOUT, briefly, stock_folder, write_classes, write_pairs, write_pores

from mmtex.apis import load_config
from mmtex.cli.arguments import api_arguments
from mmtex.cli.main import build_parser, main
from mmtex.config.datasets import build_dataset
from mmtex.layers import DSR, DetailRefiner

PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md"), *CHECKOUT.glob("configs/*/*.md")]
PAGES = {str(path.relative_to(CHECKOUT)): path.read_text() for path in sorted(PAGES)}
# Later pages use what earlier ones made.
WORKED_EXAMPLES = ["fitting", "own-data", "deploying", "pictures", "extending"]
WORKED_EXAMPLES = [f"docs/{name}.md" for name in WORKED_EXAMPLES]
TUTORIALS = {
    "docs/tutorial-measuring.md": ["found/regions.csv", "surface_report/report.html"],
    "docs/tutorial-dsr.md": ["with_both.py", "runs/both/report/report.html"],
}
# What makes each command quick.
SMALL = "--backbone test_resnet --backbone-weights none"
SMALL_BATCHES = "--cfg-options train_dataloader.batch_size=2 recipe.batch_size=2"
SHORTENED = {
    "fit": SMALL,
    "train classification": f"--epochs 1 {SMALL}",
    "train segmentation": f"--iters 1 --crop-size 64 {SMALL}",
    "train pspnet_tiny": f"--iters 2 {SMALL_BATCHES}",
    "train with_both": SMALL_BATCHES,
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
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", x.replace(" ", "-")) for x in headings]


def test_commands_parse_and_name_real_configs():
    pages = PAGES.keys() - TUTORIALS.keys()  # Those are run, and name files that they make.
    found = [x for page in pages for _, text in blocks(page, "bash") for x in commands(text)]
    assert len(found) > 20
    for words in found:
        options = vars(build_parser().parse_args(words))
        edits = api_arguments(options)["cfg_options"] if "cfg_options" in options else {}
        for name in filter(None, options.get("configs", [options.get("config")])):
            assert load_config(name, split=options.get("split"), cfg_options=edits).model


@pytest.mark.parametrize("package", ["ops", "layers", "apis", "models", "datasets", "engine"])
def test_the_reference_names_everything_public(package):
    text = PAGES["docs/api.md"] + PAGES["docs/datasets.md"] + PAGES["docs/extending.md"]
    listed = set(re.findall(r"`(?:mmtex\.)?([A-Z]\w*)`", text))
    if package in ("ops", "layers"):  # Configs have components of the same names.
        section = PAGES["docs/api.md"].partition(f"## `mmtex.{package}`")[2].partition("\n## ")[0]
        listed = set(re.findall(r"`([A-Z]\w*)`", section))
    listed |= set(re.findall(r"`(\w+)\(", PAGES["docs/api.md"]))
    names = import_module(f"mmtex.{package}").__all__
    public = {name for name in names if name[0].isupper() or package in ("ops", "apis")}
    assert public and public - listed == set()


@pytest.mark.parametrize("page", sorted(PAGES.keys() - {*WORKED_EXAMPLES, *TUTORIALS}))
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
        kinds = [kind for kind in (DSR, DetailRefiner) if kind.__name__ in text]
        for kind in kinds:
            init_default_scope(cfg.default_scope)
            assert any(isinstance(x, kind) for x in MODELS.build(cfg.model).modules())


def follow(page, languages=r"\w+"):
    for language, text in blocks(page, languages):
        if language == "python":
            exec(text, {"__name__": "example"})
        for words in commands(text):
            extra = (x for start, x in SHORTENED.items() if " ".join(words).startswith(start))
            with briefly(steps=4):
                assert main([*words, *next(extra, "").split(), "--traceback"]) == 0, words


@pytest.mark.slow
@pytest.mark.parametrize("page", TUTORIALS)
def test_a_tutorial_runs_in_an_empty_folder(page):
    follow(page)
    assert [name for name in TUTORIALS[page] if not Path(name).is_file()] == []


@pytest.mark.slow
def test_the_worked_examples_run_in_order():
    write_classes(Path("photos"), {"brick": 5, "grass": 5})
    write_classes(Path("new_photos"), {"today": 2})
    write_pairs(Path("surfaces"), {"train": 4, "val": 2})
    Path("surfaces/classes.txt").write_text("dark\ngrey\nlight\n")
    Image.fromarray(photographs.brick()).save("brick.png")
    write_pores(Path("alloy"), 3)
    for page in WORKED_EXAMPLES:
        follow(page)
    follow("docs/plugging-in.md", "bash")
    made = ["regions/overlays/today/0.jpg", "runs/segmenter/report/report.html", "with_dsr.py"]
    assert all(Path(name).is_file() for name in made)


def test_the_example_of_an_annotation_reader_draws_its_boxes(monkeypatch):
    (text,) = (text for _, text in blocks("docs/extending.md") if "def read(" in text)
    exec(text, example := {})
    monkeypatch.setattr("mmtex.datasets.custom.finding_labels.READERS", [example["read"]])
    Path("set").mkdir()
    Image.new("RGB", (30, 20)).save("set/a.png")
    Path("set/a.boxes.txt").write_text("crack 10 5 20 15\n")
    dataset = build_dataset(load_config("segmentation", data_root="set"), "train")
    assert dataset.metainfo["classes"] == ("background", "crack")
    assert 100 <= dataset[0]["data_samples"].gt_sem_seg.data.sum() <= 121
