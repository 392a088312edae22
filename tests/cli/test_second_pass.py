"""A new face leans away from the old one, so a second new face would lean back towards the real one."""

import json
from pathlib import Path

import pytest
from PIL import Image

from guise.core.export import ledger
from guise.core.media.metadata.xmp import GENERATIVE_EDIT, Description, xmp_of
from tests import clips
from tests.cli.test_alter import pixels

pytestmark = pytest.mark.usefixtures("quick")


def refused(guise, name, options=""):
    status, _, err = guise(f"alter {name} -o again/ --overwrite {options}")
    assert (status == 1) == ("start from the original" in err) != Path("again", name).exists()
    return status == 1


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "heic", "avif", "webp", "gif", "jp2"])
def test_an_export_is_known_by_its_tag_on_any_computer(guise, suffix):
    guise(f"alter a.png -o out.{suffix}")
    ledger.path().unlink()
    assert refused(guise, f"out.{suffix}")


def test_one_without_a_tag_is_known_by_the_list(guise):
    guise("alter a.png -o out.png --no-disclose")
    assert refused(guise, "out.png")


def test_a_video_is_refused_too_unless_it_is_covered(guise):
    clips.save(Path("in.mp4"), [pixels("a.png")] * 3)
    guise("alter in.mp4 -o out.mp4 --no-verify")
    ledger.path().unlink()
    assert refused(guise, "out.mp4") and not refused(guise, "out.mp4", "--preset cover")


def test_an_export_can_still_get_a_cover_or_an_edit_that_keeps_its_faces(guise):
    guise("alter a.png -o out.png")
    (entry,) = json.loads(guise("detect out.png --json")[1])["files"]
    entry |= {"faces": [entry["faces"][0] | {"action": "spare"}], "regions": [{"box": [0, 0, 9, 9]}]}
    Path("boxes.json").write_text(json.dumps({"files": [entry]}))
    for options in ("--boxes boxes.json", "--preset cover", "--identity keep --age old"):
        assert not refused(guise, "out.png", options)


def test_real_faces_are_altered_in_an_export_or_after_an_editors_generative_fill(guise):
    guise("alter a.png -o spared.png --spare a.png")
    packet = xmp_of(Description(source_type=GENERATIVE_EDIT)).replace(b"><", b">\n<")
    Image.open("a.png").save("filled.jpg", xmp=packet)
    assert not refused(guise, "spared.png") and not refused(guise, "filled.jpg")
