import numpy as np
import pytest

from mmtex.evaluation.familiarity import Familiarity


def objects(rng, count, centre=3):
    return centre + rng.normal(size=(count, 16))


@pytest.mark.parametrize("count, stated", [(9, 0.1), (39, 0.025), (299, 0.01)])
def test_false_alarms_keep_to_their_stated_rate_with_several_shots_of_each_object(count, stated):
    rng, alarms = np.random.default_rng(0), []
    for _ in range(60):
        shots = objects(rng, count).repeat(3, 0) + rng.normal(0, 0.01, (3 * count, 16))
        known = Familiarity.of(shots, np.arange(count).repeat(3))
        known = Familiarity.from_record(known.to_record())
        alarms += map(known.is_unfamiliar, objects(rng, 50))
        assert all(map(known.is_unfamiliar, objects(rng, 3, centre=np.tile([3, -3], 8))))
    assert known.false_alarms == stated and np.mean(alarms) < 1.3 * stated


def test_two_objects_are_too_few():
    assert Familiarity.of(np.eye(4), np.array([0, 0, 1, 1])) is None
