from foveate.ros.pairing import PATIENCE, Pairing


def started(period=1 / 30):
    """Depth has been coming, and the last had the stamp 10."""
    pairing = Pairing(0.02)
    pairing.add_depth("older", 10 - period, 0)
    pairing.add_depth("old", 10, 0)
    return pairing


def test_a_picture_waits_for_its_depth_and_not_for_depth_that_came_first():
    pairing = started()
    pairing.add_picture("a", 10.003, 0)
    pairing.add_picture("b", 10.036, 0)
    assert pairing.take(0) == [("a", "old")]
    pairing.add_depth("new", 10.033, 0.1)
    assert pairing.take(0.1) == [("b", "new")]


def test_with_fast_depth_a_picture_waits_for_the_nearest():
    pairing = started(period=0.011)
    pairing.add_picture("a", 10.011, 0)
    assert pairing.take(0) == []
    pairing.add_depth("exact", 10.011, 0)
    assert pairing.take(0) == [("a", "exact")]


def test_a_picture_whose_depth_was_lost_takes_no_other():
    pairing = started()
    pairing.add_picture("a", 10.033, 0)
    pairing.add_depth("next", 10.066, 0)
    assert pairing.take(0) == [("a", None)]


def test_pictures_do_not_keep_waiting_for_depth_that_has_stopped():
    pairing = started()
    pairing.add_picture("a", 10.033, 0)
    assert pairing.take(0.9 * PATIENCE) == []
    assert pairing.take(1.1 * PATIENCE) == [("a", None)]
    pairing.add_picture("b", 11, 1)
    assert pairing.take(1) == [("b", None)]


def test_pairing_goes_on_when_a_bag_starts_again():
    pairing = started()
    pairing.add_depth("first", 2, 0)
    pairing.add_picture("a", 2, 0)
    pairing.add_picture("b", 2.033, 0)
    assert pairing.take(0) == [("a", "first")]
    pairing.add_depth("second", 2.033, 0)
    assert pairing.take(0) == [("b", "second")]
