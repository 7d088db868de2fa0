import numpy as np
import pytest
from sklearn.metrics import jaccard_score

from mmtex.evaluation.mask_scores import MaskScores, class_areas


def scores_of(truths, guesses, groups=None, **options):
    areas = np.stack([class_areas(*pair, 3) for pair in zip(truths, guesses, strict=True)])
    groups = np.arange(len(areas)) if groups is None else np.array(groups)
    return MaskScores(["steel", "pore", "crack"], areas, groups, np.size(truths), **options)


def test_ious_are_pooled_over_the_labelled_pixels():
    truths, guesses = np.random.default_rng(0).integers(3, size=(2, 5, 40))
    truths[:, :7] = 255
    expected = jaccard_score(truths[:, 7:].ravel(), guesses[:, 7:].ravel(), average=None)
    assert scores_of(truths, guesses).ious == pytest.approx(100 * expected)


def test_a_missed_class_is_said_first_and_an_overstated_one_is_measured():
    truth = np.repeat([0, 1, 2], [79, 20, 1])
    scores = scores_of([truth], [np.repeat([0, 1], [74, 26])])
    assert scores.area_errors[1] == pytest.approx((20, 26, 30, 6))
    first, second, *_ = scores.verdict()
    assert first.startswith("Not learnt: crack") and "too few" in second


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
