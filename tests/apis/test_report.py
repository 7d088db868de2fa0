import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from toy_runs import write_classes

from mmtex.apis import fit, report, train
from mmtex.cli.main import main
from mmtex.errors import UserError


def figures(folder):
    """The text in each figure, by its name."""
    trees = {path.stem[3:]: ElementTree.parse(path) for path in Path(folder).glob("*.svg")}
    return {name: [x.text for x in tree.iterfind(".//{*}text")] for name, tree in trees.items()}


def test_a_classifiers_report_repeats_its_score_and_draws_both_modules(trained_classifier):
    result = report(trained_classifier.work_dir, out="out")
    (scores,) = result.scores.values()
    assert scores["accuracy"] == pytest.approx(trained_classifier.metrics["accuracy/top1"])
    drawn = figures("out")
    assert {"box-counting-dimension", "directional-primitives"} <= drawn.keys()
    assert {"training loss", "validation accuracy, %"} <= set(drawn["learning-curves"])
    assert {"fabric", "glass", "wood"} <= set(drawn["confusion-matrix"])
    assert "split 2 of 10" in result.page.read_text()


def test_two_segmenters_are_compared_and_a_new_report_replaces_the_old(segmenter, trained):
    plain = train(segmenter, work_dir="plain", cfg_options={"model.neck": None})
    result = report(trained.work_dir, "plain", out="out")
    found = [scores["mIoU"] for scores in result.scores.values()]
    assert found == pytest.approx([trained.metrics["mIoU"], plain.metrics["mIoU"]], abs=0.01)
    assert {"truth", "plain", "dark"} <= set(figures("out")["where-the-runs-differ"])
    assert main(["report", "plain", "--out", "out", "--limit", "1"]) == 1
    assert main(["report", "plain", "--out", "out", "--limit", "1", "--overwrite"]) == 0
    assert not {"where-the-runs-differ", "directional-primitives"} & figures("out").keys()
    assert "a random 1 of 3 images" in result.page.read_text()


def test_other_files_and_other_splits_are_refused(classifier, trained_classifier):
    Path("notes").mkdir()
    Path("notes/report.html").write_text("mine")
    with pytest.raises(UserError, match="something other than a report"):
        report(trained_classifier.work_dir, out="notes")
    other = train(classifier, split=3, epochs=1, validate=False)
    with pytest.raises(UserError, match="tested on different images"):
        report(trained_classifier.work_dir, other.work_dir, out="out")


@pytest.fixture
def browser(tmp_path):
    from selenium import webdriver

    if not (driver := shutil.which("chromedriver")):
        pytest.skip("Chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    for flag in ("headless", "no-sandbox", "disable-background-networking", "disable-quic"):
        options.add_argument(f"--{flag}")
    options.add_argument(f"--user-data-dir={tmp_path / 'profile'}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


# The smallest text as it is shown, and the pairs of level labels that overlap.
LEGIBILITY = """
const texts = [...document.querySelectorAll("text")];
const level = texts.filter(x => Math.abs(x.getScreenCTM().b) < 1e-3);
const boxes = level.map(x => x.getBoundingClientRect());
const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > a.height / 4;
return [
    Math.min(...texts.map(x => parseFloat(getComputedStyle(x).fontSize))) * 4 / 3,
    level.filter((_, i) => boxes.slice(0, i).some(b => meet(boxes[i], b))).map(x => x.textContent),
];
"""


@pytest.mark.slow
def test_two_hundred_classes_stay_legible_and_names_stay_text_in_a_browser(browser):
    odd = ["<img src=x onerror=alert(1)>", "$\\frac{$ & 纹理"]
    names = odd + [f"{number:03} a long name of some kind of surface" for number in range(198)]
    write_classes(Path("all"), dict.fromkeys(names, 3), size=(8, 8))
    for name in names:
        Path("set/test", name).mkdir(parents=True)
        shutil.move(Path("all", name, "0.png"), Path("set/test", name))
    shutil.move("all", "set/train")
    for model in ("a.pth", "b.pth"):
        fit("set", model, backbone="test_resnet", backbone_weights="none", quick=True)
    page = report("a.pth", "b.pth").page
    drawn = figures(page.parent)
    assert {"most-confused-pairs", "worst-failures", "features"} <= drawn.keys()
    assert odd[1] in drawn["scores-by-class"] and len(set(drawn["scores-by-class"])) > 200

    shutil.copy(page, "alone.html")
    browser.set_window_size(1200, 900)
    browser.get(Path("alone.html").resolve().as_uri())
    shown = browser.execute_script("return [...document.images].map(x => x.width / x.naturalWidth)")
    assert len(shown) == len(drawn) and min(shown) > 0.9
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert odd[0] in browser.execute_script("return document.body.textContent")
    for path in page.parent.glob("*.svg"):
        browser.get(path.resolve().as_uri())
        smallest, overlapping = browser.execute_script(LEGIBILITY)
        assert smallest > 10 and overlapping == [], path.name
