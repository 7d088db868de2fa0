import numpy as np
from scipy.special import softmax

from mmtex.evaluation import linear_probe


def held_out(features, labels):
    groups = np.arange(len(labels))
    folds = groups % 5
    widths = [features.shape[1] // 2] * 2
    return linear_probe.held_out_scores(features, [widths], labels, groups, folds)


def test_noise_scores_chance_although_it_could_be_fitted_perfectly():
    rng, labels = np.random.default_rng(0), np.arange(200) % 4
    assert np.mean(held_out(rng.normal(size=(200, 600)), labels).argmax(1) == labels) < 0.35


def test_calibrated_scores_are_near_the_true_posterior():
    rng, labels = np.random.default_rng(0), np.arange(1500) % 3
    centres = np.tile(np.eye(3), 2) * 1.2
    features = centres[labels] + rng.normal(size=(1500, 6))
    scores = held_out(features, labels)
    found = softmax(scores * linear_probe.calibrating_gain(scores, labels), 1)
    assert np.abs(found - softmax(features @ centres.T, 1)).mean() < 0.03


def test_a_rare_class_is_not_given_up():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], [400, 20])
    guesses = held_out(labels[:, None] + rng.normal(size=(420, 4)), labels).argmax(1)
    assert guesses[labels == 1].mean() > 0.65
