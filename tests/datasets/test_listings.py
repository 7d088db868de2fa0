from pathlib import Path

import pytest
from toy_runs import write_classes

from mmtex import datasets
from mmtex.errors import UserError


def contents(data):
    rows = map(data.get_data_info, range(len(data)))
    return {
        Path(x["img_path"]).relative_to(data.root).as_posix(): data.CLASSES[x["gt_label"]]
        for x in rows
    }


def test_dtd_has_ten_splits_and_trains_on_train_and_val():
    write_classes(Path("dtd/dtd/images"), {"banded": 12, "waffled": 12})  # As torchvision nests it.
    Path("dtd/dtd/labels").mkdir()
    for split in range(1, 11):
        for offset, part in enumerate(("train", "val", "test")):
            lines = [f"{name}/{split - 1 + offset}.png\n" for name in ("waffled", "banded")]
            Path(f"dtd/dtd/labels/{part}{split}.txt").write_text("".join(lines))
    assert sorted(contents(datasets.DTD("dtd", "train", 10)))[:2] == [
        "images/banded/10.png",
        "images/banded/9.png",
    ]
    assert contents(datasets.DTD("dtd", "test", 7)) == {
        f"images/{x}/8.png": x for x in ("banded", "waffled")
    }
    with pytest.raises(UserError, match="no split 11.*splits 1 to 10"):
        datasets.DTD("dtd", "test", 11)


@pytest.fixture
def read_list():
    write_classes(Path("root"), {"oak wood": 2, "石": 2})
    Path("root/train.txt").write_text("oak wood/0.png,1\n石/0.png,2\n", encoding="utf-8")

    def read(content):
        Path("root/test.txt").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return contents(datasets.ImageList("{subset}.txt", data_root="root", subset="test"))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "oak wood/1.png,1\n石/1.png,2",
        "\ufeffoak wood\\1.png , 1  \r\n\r\n石\\1.png,2\r\n",
        "oak wood/1.png 1\n石/1.png  2\n",
        "oak wood/1.png\t1\r石/1.png\t2\r",
        '"oak wood/1.png";"1"\n"石/1.png";"2"\n',
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(read_list, text):
    assert read_list(text) == {"oak wood/1.png": "oak wood", "石/1.png": "石"}


@pytest.mark.parametrize(
    "text, message",
    [
        ("石/1.png,2".encode("utf-16"), "test.txt is not UTF-8"),
        ("path,label\n石/1.png,2", "such as 'label'. Is that a header"),
        ("石/0.png,2", "shares 1 images with the training list"),
        ("石/1.png,2\n石/7.png,2", "7.png is listed but missing"),
        ("石/1.png", "must be a path and a label"),
        ("", "no test images"),
    ],
)
def test_a_bad_list_is_named(read_list, text, message):
    with pytest.raises(UserError, match=message):
        read_list(text)


def test_missing_data_says_how_to_get_it():
    with pytest.raises(UserError, match="mmtex data fetch fmd"):
        datasets.FMD(data_root="nowhere", subset="train")
    with pytest.raises(UserError, match="rutgers.*color_imgs"):
        datasets.GTOS("nowhere", "train")
