import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from foveate.nodes.capture.sources.images import as_bgr, list_images, read_image
from foveate.stream.errors import FoveateError, InputError

pytestmark = pytest.mark.filterwarnings("ignore:::PIL.*")  # pytest undoes the module's own filter

# Four colours in quarters, so that any turn, mirror or swap of channels shows.
QUARTERS = np.array([[[220, 30, 30], [30, 200, 30]], [[30, 30, 220], [230, 230, 230]]], np.uint8)
RGB = QUARTERS.repeat(32, 0).repeat(48, 1)
BGR = RGB[..., ::-1]
STORED_AS = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a, 1),
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def assert_shows(image, expected):
    assert (image.shape, image.dtype) == (expected.shape, np.uint8)
    assert image.flags.c_contiguous
    assert np.abs(image.astype(int) - expected).mean() < 6


@pytest.mark.parametrize("suffix", ["JPG", "png", "webp", "tiff", "HEIC", "avif"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_a_photo_is_upright_whatever_its_exif_orientation(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / f"Tée 茶.{suffix}"
    Image.fromarray(STORED_AS[orientation](RGB)).save(path, exif=exif.tobytes())
    assert_shows(read_image(path), BGR)


@pytest.mark.parametrize(("mode", "suffix"), [("CMYK", "jpg"), ("CMYK", "tif"), ("P", "gif")])
def test_other_colour_models_give_the_same_picture(tmp_path, mode, suffix):
    Image.fromarray(RGB).convert(mode, palette=Image.Palette.ADAPTIVE).save(
        tmp_path / f"a.{suffix}"
    )
    assert_shows(read_image(tmp_path / f"a.{suffix}"), BGR)


@pytest.mark.parametrize("name", ["grey.png", "grey.tif", "grey.pgm", "colour.png", "colour.tif"])
def test_16_bits_are_scaled_and_not_clipped(tmp_path, name):
    picture = BGR if "colour" in name else BGR[..., 0]
    cv2.imwrite(str(tmp_path / name), picture.astype(np.uint16) * 257)
    assert_shows(read_image(tmp_path / name), as_bgr(picture))


def test_what_is_transparent_is_white_unless_alpha_is_kept(tmp_path):
    bgra = np.dstack([BGR, np.full(BGR.shape[:2], 255, np.uint8)])
    bgra[:32, :, 3] = 0
    cv2.imwrite(str(tmp_path / "a.png"), bgra)
    assert np.array_equal(read_image(tmp_path / "a.png", keep_alpha=True), bgra)
    flat = read_image(tmp_path / "a.png")
    assert (flat[:32] == 255).all()
    assert np.array_equal(flat[32:], BGR[32:])


def test_the_content_decides_the_format(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "renamed.jpg", "HEIF")
    assert_shows(read_image(tmp_path / "renamed.jpg"), BGR)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic", "avif", "tif", "bmp"])
def test_a_cut_off_photo_is_named_and_nothing_else_is_printed(tmp_path, films, suffix, capfd):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(films.picture(0)).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=f"cut.{suffix} .*cut off"):
        read_image(path)
    assert capfd.readouterr().err == ""


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "GIF"]), st.integers(0, 200), st.binary())
def test_a_garbled_photo_gives_a_picture_or_an_input_error(tmp_path_factory, format, at, junk):
    path = tmp_path_factory.getbasetemp() / "garbled"
    Image.fromarray(RGB).save(path, format)
    whole = path.read_bytes()
    path.write_bytes(whole[:at] + junk + whole[at + len(junk) :])
    try:
        assert read_image(path).shape[2] == 3
    except InputError as error:
        assert "garbled" in str(error)  # noqa: PT017


@pytest.mark.parametrize("size", [(17_000, 17_000), (60_000, 60_000), (40_000, 10)])
def test_a_huge_picture_is_refused_by_its_header(tmp_path, size):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", *size, 8, 2, 0, 0, 0))
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    with pytest.raises(InputError, match="too large"):
        read_image(tmp_path / "huge.png")


def test_a_folder_plays_in_natural_order_without_strays(tmp_path, films, reader):
    for number, name in enumerate(["f1.png", "F2.PNG", "f10.bmp", "f011.png"]):
        cv2.imwrite(str(tmp_path / name), films.picture(number))
    for stray in ".DS_Store", "._f1.png", "Thumbs.db", "notes.txt":
        (tmp_path / stray).write_text("stray")
    (tmp_path / "old.png").mkdir()
    assert len(list_images(tmp_path)) == 4
    frames = reader.all(tmp_path, rate=10)
    assert films.numbers(frames) == [0, 1, 2, 3]
    assert [frame.time for frame in frames] == [0, 0.1, 0.2, 0.3]


def test_a_bad_frame_in_a_folder_is_named_and_fails_the_run_at_its_end(tmp_path, films, reader):
    for number in 0, 2:
        cv2.imwrite(str(tmp_path / f"{number}.png"), films.picture(number))
    (tmp_path / "1.png").write_text("bad")
    with pytest.raises(FoveateError, match="1 of the 3"):
        reader.all(tmp_path)
    assert films.numbers(reader.frames) == [0, 2]
    assert reader.said("1.png")


@pytest.mark.parametrize("image", [RGB[..., 0], RGB[..., :1], RGB[::-2, ::3], RGB[:1, :1]])
def test_grey_and_strided_arrays_become_contiguous_bgr(image):
    assert_shows(as_bgr(image), np.broadcast_to(np.atleast_3d(image), (*image.shape[:2], 3)))


@pytest.mark.parametrize("image", [None, [[1]], RGB / 255, RGB[:0], RGB[..., :2], RGB[0, 0]])
def test_other_arrays_are_refused(image):
    with pytest.raises(InputError, match="A picture must be"):
        as_bgr(image)


def test_a_program_may_reuse_one_array_for_its_frames(films, reader):
    def frames():
        canvas = films.picture(0)
        for number in range(20):
            canvas[:] = films.picture(number)
            yield canvas

    assert films.numbers(reader.all(frames())) == list(range(20))


def test_one_array_is_one_frame(reader):
    assert [frame.image.shape for frame in reader.all(BGR)] == [BGR.shape]


def test_12_bits_in_a_16_bit_file_are_not_black(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.array([[0, 2056, 4095]], np.uint16))
    assert read_image(tmp_path / "a.png")[0, :, 0].tolist() == [0, 128, 255]


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# A profile whose first channel is blue, and whose last is red.
SWAPPED = SRGB.replace(b"rXYZ", b"xXYZ").replace(b"bXYZ", b"rXYZ").replace(b"xXYZ", b"bXYZ")


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif", "a.heic"])
def test_colours_are_read_through_the_photos_profile(tmp_path, name):
    Image.fromarray(BGR).save(tmp_path / name, icc_profile=SWAPPED, quality=95)
    assert np.abs(read_image(tmp_path / name).astype(int) - BGR).mean() < 5


def test_a_profile_keeps_transparency_and_orientation(tmp_path):
    exif, stored = Image.Exif(), np.dstack([BGR, np.full(BGR.shape[:2], 99, np.uint8)])
    exif[0x0112] = 6
    Image.fromarray(STORED_AS[6](stored)).save(tmp_path / "a.png", icc_profile=SWAPPED, exif=exif)
    assert np.abs(read_image(tmp_path / "a.png", keep_alpha=True).astype(int) - stored).max() <= 2


@pytest.mark.parametrize("profile", [SRGB, SRGB[:200], b"none at all"])
def test_a_plain_or_broken_profile_changes_nothing(tmp_path, profile):
    Image.fromarray(RGB).save(tmp_path / "a.png", icc_profile=profile)
    assert np.array_equal(read_image(tmp_path / "a.png"), BGR)
