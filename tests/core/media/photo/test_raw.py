import struct

import cv2
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps

from guise.core.domain.errors import InputError
from guise.core.media.photo.opening import read_header
from guise.core.media.photo.photo import read_photo
from tests import stills
from tests.stills import distance, fractions, raw

TAG = ExifTags.Base
PREVIEW = np.full((32, 24, 3), (255, 0, 255), np.uint8)
NEAR = 5  # grey levels; a mosaic loses some detail, and a shift by two pixels gives over 10


@pytest.fixture(scope="module")
def pixels(portrait):
    """With a white patch, by which the brightness is set."""
    pixels = portrait[60:188, 180:276].copy()
    pixels[-24:, -24:] = 255
    return pixels


@pytest.mark.parametrize("name", ["a.dng", "a.tif", "no suffix"])
@pytest.mark.parametrize("preview", [None, PREVIEW])
@pytest.mark.parametrize("how", [{}, {"linear": True}, {"byteorder": ">", "tile": (32, 32)}])
def test_the_whole_picture_is_read_in_its_colours(tmp_path, pixels, name, preview, how):
    photo = read_photo(source := raw(tmp_path / name, pixels, preview=preview, **how))
    assert distance(photo.pixels, pixels) < NEAR
    assert np.abs(photo.pixels.mean(axis=(0, 1)) - pixels.mean(axis=(0, 1))).max() < 2
    assert "previews, maker notes" in " ".join(photo.notes)
    assert (read_header(source).format.name, photo.format.name, photo.writable) == ("JPEG", "JPEG", False)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_it_is_cropped_and_upright(tmp_path, pixels, orientation):
    area, origin, size = (50829, 4, 4, (4, 2, 128, 96)), (50719, 4, 2, (10, 20)), (50720, 4, 2, (80, 100))
    own, turn = [area, origin, size], [(TAG.Orientation, 3, 1, orientation)]
    shown = Image.fromarray(pixels[24:124, 12:92])
    shown.getexif()[TAG.Orientation] = orientation
    photo = read_photo(raw(tmp_path / "a.dng", pixels, preview=PREVIEW, first=turn, own=own))
    assert distance(photo.pixels, np.asarray(ImageOps.exif_transpose(shown))) < NEAR


def test_its_owners_crop_lies_within_the_makers(tmp_path, pixels):
    own = [(50719, 4, 2, (10, 20)), (50720, 4, 2, (80, 100)), fractions(51125, (0.1, 0.25, 0.8, 1))]
    photo = read_photo(raw(tmp_path / "a.dng", pixels, preview=PREVIEW, own=own))
    assert distance(photo.pixels, pixels[30:100, 30:90]) < NEAR


def test_the_makers_crop_may_touch_the_edge(tmp_path, pixels):
    own = [(50719, 4, 2, (0, 40)), (50720, 4, 2, (96, 88))]
    assert distance(read_photo(raw(tmp_path / "a.dng", pixels, own=own)).pixels, pixels[40:]) < NEAR


def edited(**settings):
    """Lightroom's XMP, with a snapshot that has another crop."""
    settings = {
        "HasCrop": True,
        "CropLeft": 0.25,
        "CropTop": 0.1,
        "CropRight": 1,
        "CropBottom": 0.8,
    } | settings
    listed = " ".join(f'crs:{name}="{value}"' for name, value in settings.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/" xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/">'
        f'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description {listed}>'
        '<crs:SavedSettings><rdf:Description crs:CropLeft="0"/></crs:SavedSettings>'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def as_tag(packet):
    return 700, 1, len(packet), packet


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("turns", [0, 1])
def test_an_editors_crop_lies_within_the_makers_before_any_turn(tmp_path, pixels, turns, compression):
    own = [(50719, 4, 2, (10, 20)), (50720, 4, 2, (80, 100)), fractions(51125, (0.1, 0, 0.9, 1))]
    first = [as_tag(edited()), (TAG.Orientation, 3, 1, (1, 8)[turns])]
    source = raw(tmp_path / "a.dng", pixels, preview=PREVIEW, first=first, own=own, compression=compression)
    assert distance(read_photo(source).pixels, np.rot90(pixels[30:100, 30:90], turns)) < NEAR


@pytest.mark.parametrize("angle", [-30, 4, 44])
def test_a_straightened_crop_shows_nothing_around_it(tmp_path, angle):
    scene = np.full((200, 300, 3), (255, 0, 0), np.uint8)
    corners = cv2.boxPoints(((170, 90), (120, 60), angle))  # clockwise, from the bottom left
    cv2.fillConvexPoly(scene, np.int32(cv2.boxPoints(((170, 90), (126, 66), angle))), (255, 255, 255))
    corners = corners[np.argsort(corners @ [np.cos(np.radians(angle + 45)), np.sin(np.radians(angle + 45))])]
    edges = (corners[[0, -1]] / (300, 200)).ravel()
    packet = edited(
        CropAngle=angle, **dict(zip(("CropLeft", "CropTop", "CropRight", "CropBottom"), edges, strict=True))
    )
    shown = read_photo(raw(tmp_path / "a.dng", scene, linear=True, first=[as_tag(packet)])).pixels
    assert shown.shape[:2] == pytest.approx((60, 120), abs=2) and shown.min() > 200


@pytest.mark.parametrize(
    ("packet", "how", "cause"),
    [
        (edited(LensProfileEnable=1), {}, "lens or perspective"),
        (edited(PerspectiveUpright=1), {}, "lens or perspective"),
        (edited(), {"own": [(51022, 7, 4, bytes(4))]}, "camera's lens"),
        (edited(), {"dng": False}, "only in a DNG"),
        (edited(CropTop="nan"), {}, "damaged"),
        (edited(CropTop="high"), {}, "damaged"),
        (edited()[:-20], {}, "damaged"),
        (edited(CropTop=0.9), {}, "leaves nothing"),
    ],
    ids=range(8),
)
def test_an_editors_crop_that_cannot_be_placed_is_refused(tmp_path, pixels, packet, how, cause):
    with pytest.raises(InputError, match=f"editor's crop.*{cause}"):
        read_photo(raw(tmp_path / "a.nef", pixels, preview=PREVIEW, first=[as_tag(packet)], **how))


@pytest.mark.parametrize(
    "settings", [{"HasCrop": False}, {"AlreadyApplied": True}, {"CropLeft": 0, "CropTop": 0, "CropBottom": 1}]
)
def test_settings_that_crop_nothing_are_passed_over(tmp_path, pixels, settings):
    source = raw(tmp_path / "a.dng", pixels, first=[as_tag(edited(LensProfileEnable=1, **settings))])
    assert read_photo(source).pixels.shape == pixels.shape


@pytest.mark.parametrize("applied", [False, True])
def test_a_developed_photo_stays_whole_as_viewers_show_it(tmp_path, pixels, applied):
    packet = edited(AlreadyApplied=applied)
    tifffile.imwrite(tmp_path / "a.tif", pixels, extratags=[as_tag(packet)])
    for photo in map(read_photo, (tmp_path / "a.tif", stills.saved(tmp_path / "a.jpg", pixels, xmp=packet))):
        assert photo.pixels.shape == pixels.shape and ("crop" in " ".join(photo.notes)) != applied


def test_its_credits_can_be_kept(tmp_path, pixels):
    source = raw(tmp_path / "a.dng", pixels, preview=PREVIEW, first=[(TAG.Copyright, 2, 0, "Agency")])
    assert read_photo(source).credits == {TAG.Copyright: "Agency"}


@pytest.mark.parametrize("name", ["a.NEF", "renamed"])
def test_a_makers_own_format_is_read(tmp_path, pixels, name):
    shown = read_photo(raw(tmp_path / name, pixels, preview=PREVIEW, dng=False)).pixels
    assert np.corrcoef(shown[..., 1].ravel(), pixels[..., 1].ravel())[0, 1] > 0.95  # no camera has its matrix


@pytest.mark.parametrize("preview", [None, PREVIEW])
@pytest.mark.parametrize(
    "how",
    [
        {"rowsperstrip": 7, "first": [(TAG.Orientation, 3, 1, 6)], "own": [(50829, 4, 4, (4, 2, 120, 90))]},
        {"byteorder": ">", "tile": (48, 48)},
        {"linear": True, "own": [fractions(51125, (0.1, 0.25, 0.8, 1))]},
    ],
)
def test_a_deflated_dng_looks_like_a_plain_one(tmp_path, pixels, preview, how):
    plain = read_photo(raw(tmp_path / "plain.dng", pixels, preview=preview, **how)).pixels
    source = raw(tmp_path / "a.dng", pixels, preview=preview, compression="zlib", predictor=True, **how)
    assert np.array_equal(read_photo(source).pixels, plain)
    source.write_bytes(source.read_bytes()[:-500])
    with pytest.raises(InputError, match="damaged"):
        read_photo(source)


@pytest.mark.parametrize(("height", "width"), [(16, 16), (8, 90), (21, 23)])
def test_a_tiny_dng_has_its_size_and_colours(tmp_path, height, width):
    tiny = np.full((height, width, 3), (255, 120, 60), np.uint8)
    assert distance(read_photo(raw(tmp_path / "a.dng", tiny)).pixels, tiny) < NEAR


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("dng", [True, False])
@pytest.mark.parametrize("share", [0.12, 0.5, 0.99])
def test_the_preview_of_one_that_is_cut_short_does_not_pass_for_it(tmp_path, pixels, dng, share):
    content = (source := raw(tmp_path / "a.nef", pixels, preview=PREVIEW, dng=dng)).read_bytes()
    source.write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match="damaged"):
        read_photo(source)


def test_nor_does_that_of_one_whose_picture_is_not_found(tmp_path):
    tifffile.imwrite(tmp_path / "a.nef", PREVIEW, extratags=[(TAG.Make, 2, 0, "NIKON")])
    with pytest.raises(InputError, match="camera raw"):
        read_photo(tmp_path / "a.nef")


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_one_past_the_limit_is_refused_from_its_header(tmp_path, pixels, compression):
    content = (
        source := raw(tmp_path / "a.dng", pixels, preview=PREVIEW, compression=compression)
    ).read_bytes()
    for tag, side in ((TAG.ImageWidth, 96), (TAG.ImageLength, 128)):
        content = content.replace(*(struct.pack("<HHII", tag, 4, 1, each) for each in (side, 16_000)))
    source.write_bytes(content)
    with pytest.raises(InputError, match="250 megapixels"):
        read_photo(source)


def test_an_ordinary_photo_is_not_taken_for_raw(tmp_path, pixels):
    assert np.array_equal(read_photo(stills.saved(tmp_path / "a.dng", pixels, format="PNG")).pixels, pixels)
    grey, scanner = pixels[..., 0], [(TAG.Make, 2, 0, "Nikon")]
    tifffile.imwrite(tmp_path / "a.tif", grey * np.uint16(257), extratags=scanner)
    assert np.array_equal(read_photo(tmp_path / "a.tif").pixels[..., 0], grey)
    tifffile.imwrite(tmp_path / "b.tif", pixels, extratags=[*scanner, (TAG.DNGVersion, 1, 4, (1, 4, 0, 0))])
    assert np.array_equal(read_photo(tmp_path / "b.tif").pixels, pixels)
