"""Masks as people save them. Beside a fault that mmseg has, its own result is shown."""

from pathlib import Path

import numpy as np
import pytest
from mmseg.datasets import LoadAnnotations as StockLoadAnnotations
from PIL import Image
from toy_runs import STORED, save_turned

from mmtex import datasets
from mmtex.datasets.audit.check import check_datasets
from mmtex.errors import UserError

LABELS = np.random.default_rng(0).integers(3, size=(6, 9), dtype=np.uint8)
PHOTO = Image.fromarray(np.repeat(LABELS[..., None] * 80, 3, 2))
PALETTE = np.uint8([[0, 0, 0], [128, 0, 0], [0, 90, 200], [224, 224, 192]])


def folder(*masks, classes="a\nb\nc", photo=PHOTO, **options):
    for kind in ("images", "masks"):
        Path("set", kind, "test").mkdir(parents=True, exist_ok=True)
    if classes is not None:
        Path("set/classes.txt").write_bytes(classes.encode())
    for index, mask in enumerate(masks):
        if photo is not None:
            photo.save(f"set/images/test/{index}.png")
        (Image.fromarray(mask) if isinstance(mask, np.ndarray) else mask).save(
            f"set/masks/test/{index}.png"
        )
    pipeline = [datasets.LoadImageFromFile(), datasets.LoadAnnotations()]
    return datasets.SegmentationFolder("set", "test", pipeline=pipeline, **options)


def faults(dataset):
    return "\n".join(check_datasets({"test": dataset}).faults)


def assert_reads_as(dataset, *expected):
    assert faults(dataset) == ""
    np.testing.assert_equal([dataset[i]["gt_seg_map"] for i in range(len(dataset))], list(expected))


def assert_refused(dataset, message):
    with pytest.raises(UserError, match=message) as raised:
        dataset[0]
    assert faults(dataset) == str(raised.value)


def stock_mask():
    sample = dict(seg_map_path="set/masks/test/0.png", reduce_zero_label=False, seg_fields=[])
    return StockLoadAnnotations()(sample)["gt_seg_map"]


def indexed(indices, colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.uint8(colours).tobytes())
    return image


@pytest.mark.parametrize(
    "mask",
    [
        LABELS,
        LABELS.astype(np.uint16),
        Image.fromarray(LABELS).convert("RGB"),
        Image.fromarray(LABELS).convert("RGBA"),
        Image.fromarray(LABELS).convert("LA"),
        indexed(LABELS, PALETTE),
        indexed(LABELS, [[0] * 3, [128] * 3, [255] * 3]),
        indexed(2 - LABELS, [[2] * 3, [1] * 3, [0] * 3]),  # As a PNG optimiser leaves a grey mask.
    ],
)
def test_every_kind_of_mask_reads_as_the_clean_one(mask):
    assert_reads_as(folder(mask, classes="\ufeffa \r\n\r\nb\r\nc\r\n"), LABELS)


@pytest.mark.parametrize("kind", ["L", "1", "RGB", "P", "I;16"])
def test_two_classes_of_0_and_255_are_background_and_foreground(kind):
    binary = LABELS % 2
    white = Image.fromarray(binary * 255)
    mask = binary.astype(np.uint16) * 65535 if kind == "I;16" else white.convert(kind)
    ones = np.ones_like(binary)
    assert_reads_as(folder(mask, white, ones * 255, classes="a\nb"), binary, binary, ones)


def test_255_stays_ignore_where_the_foreground_is_1():
    full, sparse, blank = (
        np.where(LABELS == 2, 255, LABELS),
        LABELS % 2 * 255,
        np.full_like(LABELS, 255),
    )
    assert_reads_as(folder(full, sparse, blank, classes="a\nb"), full, sparse, blank)


def test_a_mix_of_the_two_conventions_asks_which_is_meant():
    masks = LABELS % 2, LABELS % 2 * 255
    with pytest.raises(UserError, match=r"of 1, as in .*0.png.* of 255, as in .*1.png.*b = 255"):
        folder(*masks, classes="a\nb")
    assert_reads_as(folder(*masks, classes="a\nb", white="foreground"), masks[0], masks[0])
    assert_reads_as(folder(*masks, classes="a\nb = 255\nb = 1"), masks[0], masks[0])


@pytest.mark.parametrize("value, dtype", [(3, np.uint8), (257, np.uint16)])
def test_a_value_past_the_classes_is_named(value, dtype):
    dataset = folder(np.where(np.eye(6, 9), value, LABELS.astype(dtype)).astype(dtype))
    assert_refused(dataset, f"0.png holds the value {value}, which none of the 3 classes has")
    assert stock_mask()[0, 0] == value % 256


def test_another_size_is_named():
    assert_refused(folder(LABELS[:5]), "0.png is 9 x 5, but its image is 9 x 6")
    assert stock_mask().shape == (5, 9)


def test_colour_masks_need_a_palette():
    marked = np.where(np.eye(6, 9), 3, LABELS)
    with pytest.raises(UserError, match="tell classes by colour: .*#005ac8.*'a = #"):
        folder(PALETTE[marked])
    assert stock_mask().ndim == 3
    Path("set/palette.txt").write_text("0 0 0\n128,0,0\n#005ac8\n")
    assert_refused(folder(PALETTE[marked]), "the colour #e0e0c0")
    Path("set/palette.txt").write_text("0 0 0\n128,0,0\n#005ac8\n224 224 192")
    expected = np.where(marked == 3, 255, marked)
    assert_reads_as(folder(PALETTE[marked], indexed(3 - marked, PALETTE[::-1])), expected, expected)


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("drawn", ["upright", "stored"])
def test_a_mask_follows_its_turned_image(orientation, drawn):
    mask = Image.fromarray(LABELS)
    mask = mask if drawn == "upright" else mask.transpose(Image.Transpose(STORED[orientation]))
    dataset = folder(mask)
    save_turned(PHOTO, "set/images/test/0.png", orientation)
    if orientation < 5:  # The sizes do not settle it.
        assert_refused(dataset, "0.png fits its image both before and after.*mask_orientation")
        dataset = folder(mask, photo=None, mask_orientation=drawn)
    assert_reads_as(dataset, LABELS)
    np.testing.assert_array_equal(dataset[0]["img"][..., 0], LABELS * 80)
    assert np.array_equal(stock_mask(), LABELS) == (drawn == "upright")


def test_a_mask_with_its_own_orientation_is_turned_by_that():
    dataset = folder(LABELS)
    for kind, image in (("images", PHOTO), ("masks", Image.fromarray(LABELS))):
        save_turned(image, f"set/{kind}/test/0.png", 3)
    assert_reads_as(dataset, LABELS)


@pytest.mark.parametrize(
    "classes, message",
    [
        ("crack", "2 to 255 classes, the background included"),
        ("a\nb\na", "'a' twice"),
        ("1 b\n2 c\n0 a", "not their places in the list"),
        ("class\na\nb\nc", "looks like a header"),
        ("id,name\n0,a\n1,b", "looks like a header"),
        ("a = 1\nb = 1", "gives 1 two meanings"),
        ("a\nb = 0", "gives the value 0 two meanings"),
        ("a\nb = 300 0 0", "After = comes one value"),
    ],
)
def test_a_bad_class_list_is_named(classes, message):
    with pytest.raises(UserError, match=message):
        folder(LABELS, classes=classes)


@pytest.mark.parametrize(
    "classes",
    [
        "a\n\nb\nc",
        "a,,\nb,,\n,,\nc,,\n",
        '"a";\n"b";\n"c";',
        "0,a\n1,b\n2,c",
        "a = 0\nb\t1\nc: rest",
    ],
)
def test_a_class_list_as_a_spreadsheet_saves_it_is_the_clean_one(classes):
    dataset = folder(LABELS, classes=classes)
    assert dataset.metainfo["classes"] == ("a", "b", "c")
    assert_reads_as(dataset, LABELS)


def stored_every_way(colours):
    yield Image.fromarray(np.uint8(colours)[LABELS])
    yield indexed(LABELS, colours)
    yield indexed(2 - LABELS, colours[::-1])  # An editor numbers each file's colours afresh.
    if all(len(set(colour)) == 1 for colour in colours):
        yield Image.fromarray(np.uint8(colours)[LABELS][..., 0])


@pytest.mark.parametrize("told", ["palette.txt", "classes.txt", "nothing"])
@pytest.mark.parametrize(
    "colours",
    [[[0, 0, 0], [60, 16, 152], [255, 255, 255]], [[0] * 3, [128] * 3, [255] * 3]],
    ids=["colours", "greys"],
)
def test_a_colour_has_one_meaning_however_it_is_stored(colours, told):
    masks = list(stored_every_way(colours))
    lines = ["{} {} {}".format(*colour) for colour in colours]
    classes = {
        "palette.txt": "a\nb\nc",
        "classes.txt": "\n".join(
            f"{name} = {line}" for name, line in zip("abc", lines, strict=True)
        ),
        "nothing": None,
    }[told]
    if told == "palette.txt":
        Path("set").mkdir()
        Path("set/palette.txt").write_text("\n".join(lines))
    assert_reads_as(folder(*masks, classes=classes), *[LABELS] * len(masks))


def test_grey_masks_among_colour_ones_keep_their_foreground():
    Path("set").mkdir()
    Path("set/palette.txt").write_text("0 0 0\n255 255 255")
    grey = Image.fromarray(LABELS % 2 * 255)
    masks = grey, grey.convert("RGB"), grey.convert("1")
    assert_reads_as(folder(*masks, classes="a\nb"), *[LABELS % 2] * 3)


def test_one_stray_1_does_not_turn_the_foreground_into_ignore():
    white = np.kron(LABELS % 2 * 255, np.ones((4, 4), np.uint8))
    white[0, 0] = 1
    with pytest.raises(UserError, match="either may be the foreground"):
        folder(white, classes="a\nb")


def test_255_as_a_third_class_is_asked_about_and_then_read():
    mask = np.uint8([0, 1, 255])[LABELS]
    with pytest.raises(UserError, match="255, which may be a class or pixels to ignore"):
        folder(mask, classes=None)
    report = check_datasets({"train": folder(mask)})
    assert len(report.faults) == 1 and "write 'c = 255'" in report.faults[0]
    assert_reads_as(folder(mask, classes="a\nb\nc = 255"), LABELS)


@pytest.mark.parametrize("classes", [None, "a\nb\nc"])
def test_spread_values_are_the_classes_in_order_and_the_run_says_so(classes):
    dataset = folder(np.uint8([0, 127, 255])[LABELS], classes=classes)
    assert_reads_as(dataset, LABELS)
    assert "127" in dataset.metainfo["caveat"]


@pytest.mark.parametrize("classes", [None, "a\nb"])
def test_soft_edges_are_thresholded_and_the_run_says_so(classes):
    distances = np.hypot(*np.mgrid[-32:32, -32:32])
    soft = np.uint8(np.clip((20 - distances) / 2, 0, 1) * 255)
    dataset = folder(soft, classes=classes, photo=Image.new("RGB", (64, 64)))
    assert_reads_as(dataset, soft > 127)
    assert "soft edges" in dataset.metainfo["caveat"]


def test_a_void_value_is_one_fault_and_may_be_ignored():
    void = np.where(np.eye(6, 9), 11, LABELS).astype(np.uint8)
    (fault,) = check_datasets({"test": folder(*[void] * 5)}).faults
    assert "like 4 other masks" in fault and "'ignore = 11'" in fault
    expected = [np.where(void == 11, 255, void)] * 5
    assert_reads_as(folder(ignore_index=11), *expected)
    assert_reads_as(folder(classes="a\nb\nc\nignore = 11"), *expected)
    assert_reads_as(folder(classes="a\nb\nc\nignore = rest"), *expected)


@pytest.mark.parametrize("middle", [255, 32768])
@pytest.mark.parametrize("classes", [None, "a\nb\nc"])
def test_16_bit_values_keep_their_order(middle, classes):
    ends = LABELS % 2 * 2
    masks = (np.uint16([0, middle, 65535])[labels] for labels in (LABELS, ends))
    assert_reads_as(folder(*masks, classes=classes), LABELS, ends)


def test_labels_in_a_mask_s_alpha_are_never_dropped():
    white, black = LABELS % 2 * 255, np.zeros_like(LABELS)
    only_alpha = np.dstack([black, black, black, white])
    assert_reads_as(folder(white, only_alpha, classes="a\nb"), LABELS % 2, LABELS % 2)
    painted = np.uint8([[0, 0, 0, 0], [0, 0, 0, 255], [255, 0, 0, 255]])[LABELS]
    assert_refused(
        folder(painted), r"0.png has the colour \[0, 0, 0\] both painted and transparent"
    )
