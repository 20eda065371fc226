import cv2
import numpy as np
import pytest

import foveate


def test_each_photo_is_placed_by_its_own_depth_or_by_the_size(rig, tmp_path, caplog):
    rig.teach(sized=True)
    places = {"a": (0.1, 0, 0.6), "b": (-0.1, 0.05, 0.8)}
    for folder in "colour", "depth":
        (tmp_path / folder).mkdir()
    for name, place in places.items():
        image, depth = rig.shoot(place, (0, 30, 0))
        cv2.imwrite(tmp_path / "colour" / f"{name}.png", image)
    cv2.imwrite(tmp_path / "depth" / "b.png", 2 * depth)  # so that it differs from the size's
    options = {"db": rig.db, "depth": tmp_path / "depth"}
    a, b = foveate.recognize(tmp_path / "colour", settings=rig.settings, **options)
    assert a.objects[0].position == pytest.approx(places["a"], abs=0.012)
    assert b.objects[0].position == pytest.approx(2 * np.array(places["b"]), abs=0.012)
    for result in a, b:
        assert result.objects[0].orientation == pytest.approx((0, 0.259, 0, 0.966), abs=0.03)
    assert "a.png has no partner" in caplog.text
    with pytest.raises(foveate.InputError, match="optics"):
        list(foveate.recognize(tmp_path / "colour", **options))
