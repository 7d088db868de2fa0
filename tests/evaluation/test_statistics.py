import numpy as np
import pytest
from scipy.stats import ttest_rel

from mmtex.evaluation import Difference, Spread


@pytest.mark.parametrize("splits, seeds", [(5, 1), (4, 3), (1, 4)])
def test_a_difference_has_the_paired_t_interval(splits, seeds):
    ours, base = np.random.default_rng(splits).normal(80, 3, (2, splits, seeds))
    pairs = [x[0] if splits == 1 else x.mean(1) for x in (ours, base)]
    found = Difference.of(ours.tolist(), base.tolist())
    assert found.interval == pytest.approx(tuple(ttest_rel(*pairs).confidence_interval()))
    assert found.mean == pytest.approx((ours - base).mean())
    low, high = ttest_rel(*pairs).confidence_interval()
    assert str(found) == f"{(ours - base).mean():+.2f} ({low:+.2f} to {high:+.2f})"


def test_one_score_claims_no_spread():
    assert (str(Spread.of([80])), str(Difference.of([[81]], [[80]]))) == ("80.00", "+1.00")
    assert str(Spread.of([1, 2, 3])) == "2.00 ± 1.00"


def test_equal_differences_claim_no_certainty():
    difference = Difference.of([[69.600006], [72.0]], [[66.800003], [69.200005]])
    assert (str(difference), difference.interval, difference.pairs) == ("+2.80", None, 2)
