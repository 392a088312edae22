import json
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from tests import clips, containers

QUICK = "--preset cover --no-verify"


@pytest.fixture
def film(guise):
    return clips.save(Path("a.mp4"), [np.array(Image.open("a.png"))] * 8, beep_at=0)


def test_a_part_goes_to_the_edit_with_its_matte_and_another_voice(guise, film):
    options = "--trim 0:00:00.08-0.28 --codec ProRes --matte out/m.mkv --disguise-voice"
    status, out, err = guise(f"alter a.mp4 -o out/ {QUICK} {options}")
    assert (status, err) == (0, "") and "Voices are disguised" in out
    with av.open("out/a.mov") as container:
        assert [each.codec_context.name for each in container.streams] == ["prores", "pcm_s24le"]
    frames, mattes = (clips.load(Path("out", name))[0] for name in ("a.mov", "m.mkv"))
    assert len(frames) == len(mattes) == 5 and containers.pitches(Path("out/a.mov")) != [880]
    changed = np.abs(frames[0].astype(int) - clips.load(film)[0][2]).max(axis=2) > 25
    assert changed.any() and mattes[0][changed].min() > 250 and mattes[0].mean() < 128


def test_other_settings_or_a_lost_matte_make_an_export_outdated(guise, film):
    line = (
        f"alter a.mp4 -o b.mkv {QUICK} --trim 0-0.08 --matte m.mkv --disguise-voice --resume --report r.json"
    )
    assert guise(line)[0] == guise(line)[0] == 0
    assert json.loads(Path("r.json").read_text())["files"][0]["resumed"]
    changes = [f"{line} {more}" for more in ("--trim 0-0.04", "--codec ffv1", "--quality 9", "--sdr")]
    for other in (*changes, line.replace("--disguise-voice", ""), line.replace("m.mkv", "n.mkv")):
        status, _, err = guise(other)
        assert status == 1 and "other settings" in err


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("a.mp4 -o b.mp4 --matte a.mp4 --overwrite", 2),
        ("a.mp4 -o b.mp4 --matte ./b.mp4", 2),
        ("a.mp4 -o b.mp4 --matte m.png", 2),
        ("a.mp4 -o b.mp4 --matte taken.mp4", 1),
        ("a.mp4 taken.mp4 -o out/ --matte m.mp4", 2),
        ("a.png -o b.png --matte m.mp4", 2),
        ("a.mp4 -o b.mp4 --codec prores", 2),
        ("a.mp4 -o b.mp4 --trim 3-1", 2),
        ("a.mp4 -o b.mp4 --trim 3-4 --matte m.mp4", 1),
        ("a.mp4 -o b.mp4 --mute --disguise-voice", 2),
    ],
)
def test_a_wrong_call_writes_and_replaces_nothing(guise, film, options, expected):
    Path("taken.mp4").write_bytes(film.read_bytes())
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert guise(f"alter {options} {QUICK}")[0] == expected
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
