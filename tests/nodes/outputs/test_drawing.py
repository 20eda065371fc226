import shutil
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from foveate.nodes.outputs import fonts
from foveate.nodes.outputs.drawing import annotate, colour_of, draw_label
from foveate.stream.results import Glance, Result, Sighting


def result(size, name, x=40.0, y=60.0):
    outline = [(x, y), (x + 80, y), (x + 80, y + 50), (x, y + 50)]
    thing = Sighting(3, name, 1, 0.9, (x, y, x + 80, y + 50), outline)
    return Result(0, 0.0, size, [thing], [Glance(x, y, 9.0, "plain")], [])


def test_an_object_is_outlined_in_its_colour_on_a_copy():
    picture = np.zeros((480, 640, 3), np.uint8)
    drawn = annotate(picture, result((640, 480), "tea"))
    assert not picture.any()
    assert tuple(drawn[110, 80]) == colour_of(3)
    assert not drawn[70:100, 50:110].any()


def test_letters_of_other_scripts_are_drawn_as_themselves():
    def label(text):
        canvas = np.zeros((40, 60, 3), np.uint8)
        draw_label(canvas, text, 0, 40, size=20)
        return canvas.tobytes()

    letters = "eéèЧЖτπשش?\U0010fffd"
    assert len({label(letter) for letter in letters}) == len(letters)


@given(
    st.tuples(st.integers(1, 200), st.integers(1, 200)),
    st.none() | st.text(st.sampled_from("a \n\0\x1b\u202e\udce9é茶🍵"), max_size=100),
    st.floats(-1e4, 1e4),
)
def test_any_name_anywhere_leaves_a_label_in_the_picture(size, name, place):
    drawn = annotate(np.zeros((*size[::-1], 3), np.uint8), result(size, name, place, place))
    assert (drawn == colour_of(3)).all(axis=2).any()


def test_a_letter_that_dejavu_sans_lacks_is_drawn_with_a_font_of_the_user(tmp_path, monkeypatch):
    """A copy of the full font is installed, and a face with only ASCII stands in as the default."""
    (tmp_path / "fonts" / "own").mkdir(parents=True)
    installed = Path(shutil.copy(fonts._DEFAULT, tmp_path / "fonts" / "own"))
    (tmp_path / "fonts" / "damaged.ttf").write_text("no font")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path / "none"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(fonts, "_DEFAULT", fonts._DEFAULT.with_stem("DejaVuSans-Bold"))
    for cached in "_system_fonts", "_fullest_font":
        monkeypatch.setattr(fonts, cached, getattr(fonts, cached).__wrapped__)
    assert Path(fonts.font_for("чай 93%", 20).path) == installed
