import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data as photographs

from mmtex import fingerprints
from mmtex.datasets.audit.survey import fingerprints_of
from mmtex.fingerprints import find_copies, find_scenes, fingerprint, stacked

# Sixteen patches of each texture: alike, but none a copy of another.
PATCHES = [
    Image.fromarray(photograph()[top : top + 120, left : left + 128])
    for photograph in (photographs.brick, photographs.grass, photographs.gravel)
    for top in range(0, 512, 128)
    for left in range(0, 512, 128)
]


def of(images):
    return stacked([fingerprint(np.asarray(image.convert("RGB"))) for image in images])


def as_jpeg(image, quality):
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


EDITS = {turn.name: lambda x, turn=turn: x.transpose(turn) for turn in Image.Transpose}
EDITS["JPEG"] = lambda x: as_jpeg(x, 60)
EDITS["turned JPEG"] = lambda x: as_jpeg(x.transpose(Image.Transpose.ROTATE_90), 75)
EDITS["enlarged"] = lambda x: x.resize((200, 190))
EDITS["darker"] = lambda x: x.point(lambda level: level // 2)


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_copy_is_traced_to_its_original(edit):
    found = find_copies(of(map(EDITS[edit], PATCHES)), of(PATCHES[:24]))
    assert found.tolist() == [*range(24), *[-1] * 24]


def test_similar_textures_drawn_patterns_and_blank_images_stand_alone():
    blanks = [Image.new("L", (40, 40), level) for level in (0, 0, 128, 255)]
    stripes = [np.tile(np.arange(96) // width % 2 * 200, (96, 1)) for width in (2, 3, 4, 6)]
    images = of([*PATCHES, *blanks, *(Image.fromarray(np.uint8(x)) for x in stripes)])
    assert len(set(find_scenes(images))) == len(images)
    assert find_copies(of(blanks), of(blanks)).tolist() == [-1] * 4


def test_a_shot_at_another_exposure_and_a_little_aside_is_the_same_scene_but_no_copy():
    first = photographs.camera()[100:400, 100:400]
    second = np.uint8((photographs.camera()[103:402, 98:396] / 255) ** 2 * 200)
    images = of([Image.fromarray(first), Image.fromarray(second), PATCHES[0]])
    assert find_scenes(images).tolist() == [0, 0, 1]
    assert find_copies(images[1:], images[:1]).tolist() == [-1, -1]


def test_the_comparisons_grow_with_the_images_and_miss_no_copy(monkeypatch):
    rng, compared, nonzero = np.random.default_rng(0), [], np.nonzero
    monkeypatch.setattr(fingerprints.np, "nonzero", lambda x: compared.append(x.size) or nonzero(x))
    totals = []
    for count in (500, 2000):
        originals = rng.integers(256, size=(count, 72), dtype=np.uint8)
        copies = originals ^ np.packbits(rng.random((count, 576)) < 0.05, axis=1)
        compared.clear()
        assert find_copies(copies, originals).tolist() == list(range(count))
        totals.append(sum(compared))
    assert totals[1] < 4.5 * totals[0]


def of_files(paths):
    return fingerprints_of([str(path) for path in sorted(paths)])


@pytest.mark.slow
def test_real_copies_are_found_and_real_neighbours_are_not(real_data):
    steel = real_data / "surfaces/NEU_Seg/images"
    found = find_copies(*(of_files((steel / x).glob("*.jpg")) for x in ("training", "test")))
    assert 200 < (found >= 0).sum() <= 278  # The 298 others are known to be distinct.
    materials = of_files(Path(real_data, "KTH_TIPS").glob("*/*.png"))
    assert (find_copies(materials[::2], materials[1::2]) < 0).all()
