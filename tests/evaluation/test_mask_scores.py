import numpy as np
import pytest
from scipy import ndimage
from sklearn.metrics import jaccard_score

from mmtex.evaluation.mask_scores import MaskScores, class_areas, region_counts


def scores_of(truths, guesses, groups=None, **options):
    pairs = list(zip(truths, guesses, strict=True))
    areas = np.stack([class_areas(*pair, 3) for pair in pairs])
    regions = np.stack([region_counts(*pair, [0, 0, 0]) for pair in pairs])
    groups = np.arange(len(areas)) if groups is None else np.array(groups)
    return MaskScores(
        ["steel", "pore", "crack"], areas, regions, groups, np.size(truths), **options
    )


def test_ious_are_pooled_over_the_labelled_pixels():
    truths, guesses = np.random.default_rng(0).integers(3, size=(2, 5, 40))
    truths[:, :7] = 255
    expected = jaccard_score(truths[:, 7:].ravel(), guesses[:, 7:].ravel(), average=None)
    assert scores_of(truths, guesses).ious == pytest.approx(100 * expected)


def test_a_missed_class_is_said_first_and_an_overstated_one_is_measured():
    truth = np.repeat([0, 1, 2], [79, 20, 1])
    scores = scores_of([truth], [np.repeat([0, 1], [74, 26])])
    assert scores.area_errors[1] == pytest.approx((20, 26, 30, 6, 6))
    first, second, *_ = scores.verdict()
    assert first.startswith("Not learnt: crack") and "too few" in second


def test_the_worst_image_and_the_worst_count_are_stated():
    truth = np.repeat([0, 1], [80, 20])
    specked = np.where(np.isin(np.arange(100), [10, 20, 30, 40]), 1, truth)
    scores = scores_of([truth, truth], [truth, specked])
    assert scores.table()[2][-2:] == ("2.00 points, up to 4.00", "6 for 2")
    verdict = " ".join(scores.verdict())
    assert "by 10.0% of itself in a typical image and by 20.0% in the worst" in verdict
    assert "6 regions found, where the masks have 2." in verdict


def test_regions_touch_by_a_corner_and_are_counted_among_the_labelled_pixels():
    truth, guess = np.random.default_rng(0).integers(3, size=(2, 30, 40), dtype=np.uint8)
    truth[10:14] = 255
    expected = [
        [ndimage.label((mask == label) & (truth < 255), np.ones((3, 3)))[1] for label in range(4)]
        for mask in (truth, guess)
    ]
    assert region_counts(truth, guess, [0] * 4).tolist() == expected


def test_a_real_region_under_the_limit_shows_as_a_missed_one():
    truth = np.repeat([0, 1, 0, 1], [5, 2, 5, 3])
    assert region_counts(truth, truth, [0, 3]).tolist() == [[2, 2], [2, 1]]


def test_scribbles_are_not_passed_off_as_a_measure_of_areas():
    truth = np.repeat([0, 1, 255], [3, 1, 96])
    scores = scores_of([truth], [np.repeat([0, 1], [3, 97])])
    verdict = " ".join(scores.verdict())
    assert "Only the 4.0% of the pixels" in verdict and "least exact area" not in verdict
    assert scores.table() == [("class", "IoU"), ("steel", "100.0%"), ("pore", "100.0%")]


def test_training_images_give_no_score():
    truth = np.arange(3)
    (sentence,) = scores_of([truth], [truth], is_held_out=False).verdict()
    assert sentence.startswith("There is no score")


def test_the_interval_covers_the_true_score_and_counts_groups_not_images():
    rng, truth = np.random.default_rng(0), np.arange(300) % 3

    def draw(count):
        wrong = rng.random((count, 300)) < rng.uniform(0, 0.4, (count, 1))
        return np.broadcast_to(truth, wrong.shape), (truth + wrong) % 3

    true_score = scores_of(*draw(3000)).miou
    intervals = [scores_of(*draw(6)).interval for _ in range(200)]
    assert 0.9 < np.mean([low < true_score < high for low, high in intervals]) < 0.99
    assert scores_of(*draw(12), groups=[0, 1, 2] * 4).interval is None
