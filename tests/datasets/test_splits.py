import random
from collections import Counter

import numpy as np
import pytest
from skimage import data as photographs

from mmtex.datasets.splits import find_groups, fold_count, grouped_folds, stratified_folds
from mmtex.fingerprints import find_scenes, fingerprint, from_digest, stacked


def groups(names, setting=None, contents=None):
    images = stacked([from_digest(x.encode().ljust(8)[-8:]) for x in contents or names])
    return find_groups([(name, 0) for name in names], images, setting)


def test_a_class_without_objects_leaves_the_others_grouped():
    found = groups(["a/x/1", "a/x/2", "a/y/1", "b/z/1", "b/z/2"])
    assert found.numbers.tolist() == [0, 0, 1, 2, 3]
    assert str(found) == "4 groups, keeping together each subfolder"


def test_capture_groups_or_else_the_match_name_the_object_and_copies_join_objects():
    names = ["a/num_1201.png", "a/num_1299.png", "a/num_1305.png", "a/num_1400.png"]
    assert groups(names, r"num_(\d{1,4})\d\d\.").numbers.tolist() == [0, 0, 1, 2]
    assert groups(names, r"num_\d\d", contents=list("pqrq")).numbers.tolist() == [0, 0, 1, 0]
    assert str(groups(names, r"\d+")) == ""


def test_parts_photographed_in_one_rig_are_not_one_scene():
    rng, rig = np.random.default_rng(0), photographs.camera()[:96, 200:296] // 2
    shots = [np.uint8(rig + rng.integers(60, size=rig.shape)) for _ in range(6)]
    images = stacked([fingerprint(np.dstack([x] * 3)) for x in [*shots, shots[0][::-1]]])
    assert len(set(find_scenes(images))) == 1
    found = find_groups([(f"a/{n}", 0) for n in range(7)], images)
    assert found.numbers.tolist() == [0, 1, 2, 3, 4, 5, 0]


def test_each_fold_gets_one_object_of_each_class():
    objects = np.repeat(np.arange(12), 3).tolist()
    samples = [(f"{place}", number // 2) for place, number in enumerate(objects)]
    labels = np.array([label for _, label in samples])
    folds = grouped_folds(samples, objects, fold_count(labels.tolist(), objects, 5))
    assert np.bincount(labels[folds == 0]).tolist() == [3] * 6 and folds.max() == 1


@pytest.mark.parametrize("seed", range(5))
def test_folds_are_even_and_ignore_the_order_of_the_files(seed):
    rng = random.Random(seed)
    samples = [(f"{label}/{i}", label) for label in range(4) for i in range(rng.randint(1, 30))]
    shuffled = rng.sample(samples, len(samples))
    folds, again = (
        dict(zip(x, stratified_folds(x, 5, 0), strict=True)) for x in (samples, shuffled)
    )
    assert folds == again != dict(zip(samples, stratified_folds(samples, 5, 1), strict=True))
    for label in range(4):
        counts = Counter(fold for (_, own), fold in folds.items() if own == label)
        assert max(counts.values()) - min(counts[fold] for fold in range(5)) <= 1


def test_the_seeded_folds_never_change():
    assert stratified_folds([(name, 0) for name in "abcdef"], 3, 0) == [2, 2, 1, 1, 0, 0]
