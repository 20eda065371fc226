import cv2

import foveate


def test_a_real_book_has_an_orientation_and_real_fruit_has_none(data, tmp_path):
    def oriented(scene):
        picture = cv2.imread(data / f"depth/colour/{scene}.jpg")
        depth = cv2.imread(data / f"depth/depth/{scene}.png", cv2.IMREAD_UNCHANGED)
        optics = {"camera": {"field_of_view": 58.6}}
        with foveate.Recognizer(tmp_path / f"{scene}.db", settings=optics) as recognizer:
            results = [recognizer.process(picture, depth=depth) for _ in range(45)]
        return [thing.box for thing in results[-1].objects if thing.orientation]

    assert oriented(4) == []
    assert any(x0 < 180 < x1 and y0 < 310 < y1 for x0, y0, x1, y1 in oriented(3))
