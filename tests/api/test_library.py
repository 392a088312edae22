import io
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import guise
from guise.cli.alter import add_arguments
from guise.cli.main import _Parser, main
from guise.core.suppression import suppressor
from guise.core.suppression.variants import suppressor_path
from guise.options import rules
from tests import stills

ROOT = Path(__file__).parents[2]


@pytest.fixture
def pixels(portrait, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stills.saved(Path("a.png"), pixels := portrait[:256, 96:352])
    return pixels


def test_the_library_gives_what_the_command_writes(pixels):
    line = "alter a.png -o out.png --gender female:2 --age old --seed 1 --label Altered --report r.json"
    main(line.split())
    result = guise.alter(pixels, gender="female:2", age="old", seed=1, label="Altered")
    entry = result.save("own.png")
    assert np.array_equal(result.pixels, Image.open("out.png")) and stills.distance(result.pixels, pixels) > 1
    assert Path("own.png").read_bytes() == Path("out.png").read_bytes()
    assert [face.to_dict() for face in entry.faces] == json.loads(Path("r.json").read_text())["files"][0][
        "faces"
    ]
    assert (result.faces[0].action, result.faces[0].verdict) == ("altered", entry.faces[0].verdict)


def test_the_command_and_the_library_have_the_same_options():
    add_arguments(parser := _Parser())
    flags = {name[2:].replace("-", "_") for name in re.findall(r"(?<= )--[a-z-]+", parser.format_help())}
    assert flags - {"help", "output", "json", "no_rename", "no_reversible"} == set(rules(guise.Options)) - {
        "verify"
    }
    assert all(getattr(guise, name) for name in guise.__all__)


def test_a_picture_is_the_same_in_every_form(pixels):
    (exif := Image.Exif())[0x0112] = 6
    turned = Image.open(stills.saved(io.BytesIO(), np.rot90(pixels), format="PNG", exif=exif))
    opaque = np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
    (face,) = guise.detect("a.png")
    assert (face.apparent["gender"], face.child, face.landmarks.shape) == ("female", False, (478, 3))
    assert all(guise.detect(form) == [face] for form in (pixels, turned, opaque, np.asfortranarray(pixels)))


@pytest.mark.parametrize(
    "wrong",
    [
        np.zeros((8, 8, 3)),
        np.zeros((3, 8, 8), np.uint8),
        np.zeros((0, 8, 3), np.uint8),
        None,
        b"a",
        "absent.png",
    ],
)
def test_what_is_no_picture_is_an_input_error(wrong):
    with pytest.raises(guise.InputError):
        guise.alter(wrong)


def test_an_image_that_was_closed_unread_is_named(pixels):
    with Image.open("a.png") as image:
        pass
    with pytest.raises(guise.InputError, match="closed"):
        guise.detect(image)


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"gendre": "male"}, "did you mean gender"),
        ({"no_verify": "no"}, "True or False"),
        ({"quality": 0}, "from 1 to 100"),
        ({"seed": 1.5}, "whole number"),
        ({"cover": 3}, "one of blur"),
        ({"trim": (2,)}, "a start and an end"),
        ({"identity": "pseudonym"}, "key"),
    ],
)
def test_a_wrong_option_is_named(pixels, wrong, words):
    with pytest.raises(guise.UsageError, match=words):
        guise.alter(pixels, **wrong)


def test_saving_loses_nothing_and_passes_no_original_off(pixels):
    before, result = Path("a.png").read_bytes(), guise.alter(Image.open("a.png"), preset="cover")
    with pytest.raises(guise.UsageError, match="never replaced"):
        result.save("a.png", overwrite=True)
    result.save("out.jpg")
    with pytest.raises(guise.OutputError, match="already exists"):
        result.save("out.jpg")
    assert result.save("out.jpg", overwrite=True).output == Path("out.jpg")
    with pytest.raises(guise.NoFace):
        guise.alter(pixels[:32, :32]).save("empty.png")
    assert (sorted(map(str, Path().iterdir())), Path("a.png").read_bytes()) == (["a.png", "out.jpg"], before)


def test_a_result_knows_its_original_from_any_folder(pixels, monkeypatch):
    result = guise.alter("a.png", preset="cover")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    with pytest.raises(guise.UsageError, match="never replaced"):
        result.save("../a.png", overwrite=True)
    result.save("a.png")
    assert result.save("a.png", overwrite=True).output == Path("a.png")


def test_a_file_that_the_library_altered_counts_as_an_input_from_then_on(pixels):
    guise.alter("a.png", identity="keep").save("public/first.png")
    with pytest.raises(guise.UsageError, match="original is never replaced"):
        guise.alter(pixels[:, ::-1], preset="cover").save("a.png", overwrite=True)
    assert list(guise.alter_files("a.png", "public/", preset="cover").outdated) == [Path("public/first.png")]


@pytest.mark.parametrize(("name", "options"), [("a.jpg", {"quality": 70}), ("a.webp", {"lossless": True})])
def test_a_result_can_come_back_from_another_process(pixels, name, options):
    result = guise.alter(stills.saved(Path(name), pixels, **options), preset="cover")
    sent = pickle.loads(pickle.dumps(result))
    assert sent.save(f"sent-{name}").output.read_bytes() == result.save(f"own-{name}").output.read_bytes()
    assert not sent.pixels.flags.writeable


def test_a_person_is_spared_by_a_picture_or_by_their_box(pixels):
    (face,) = guise.detect(pixels)
    for how in ({"spare": pixels}, {"boxes": [face.to_dict() | {"action": "spare"}]}):
        result = guise.alter(pixels, **how)
        assert result.faces[0].action == "spared" and np.array_equal(result.pixels, pixels)


def test_a_tilde_is_the_home_folder_and_never_becomes_a_folder_of_that_name(pixels, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    main(["key", "new", "~/k.key"])
    guise.alter(pixels, spare=pixels).save("~/b.png")
    assert guise.alter_files("~/b.png", "~/pub/", key_file="~/k.key", reversible=True, report="~/r.json").ok
    assert main(["restore", "~/pub", "--output=~/back", "--key-file=~/k.key"]) == 0
    assert len(guise.detect("~/back/b.png")) == len(guise.alter("~/b.png").faces) == 1
    assert Path("home/r.json").exists() and not Path("~").exists()


def test_a_box_may_be_an_array_as_other_detectors_give_it(pixels):
    (region,) = guise.alter(pixels, boxes={"regions": [{"box": np.array([1, 2, 30, 40])}]}).regions
    assert region.box == (1, 2, 30, 40)


def test_boxes_of_another_picture_or_a_painted_result_cannot_be_saved(pixels):
    with pytest.raises(guise.InputError, match="has changed"):
        guise.alter("a.png", boxes={"sha256": "0" * 64})
    with pytest.raises(ValueError, match="read-only"):
        guise.alter(pixels[:32, :32]).pixels[:] = 0


@pytest.mark.parametrize("without", ["", "sha256"])
def test_a_mark_that_spares_reaches_its_own_picture_in_any_form_and_no_other(pixels, without):
    (entry,) = guise.detect_files("a.png")["files"]
    entry["faces"][0]["action"] = "spare"
    entry.pop(without, None)
    for own in ("a.png", Image.open("a.png"), pixels):
        assert guise.alter(own, boxes=entry).faces[0].action == "spared"
    stills.saved(Path("b.png"), other := pixels[:, ::-1])
    (pasted := Image.open("a.png")).paste(Image.fromarray(other))
    for wrong in ("b.png", Image.open("b.png"), other, Image.fromarray(other), pasted):
        with pytest.raises(guise.GuiseError, match=r"has changed|none of the inputs|not show this picture"):
            guise.alter(wrong, boxes=entry)
    Path("a.png").unlink()
    with pytest.raises(guise.InputError, match="is gone"):
        guise.alter(other, boxes=entry)


def test_an_entry_for_another_folder_needs_its_digest_to_spare(pixels):
    (entry,) = guise.detect_files("a.png")["files"]
    entry["input"], entry["faces"][0]["action"] = "monday/a.png", "spare"
    assert guise.alter_files("a.png", "one.png", boxes={"files": [entry]}).ok
    with pytest.raises(guise.UsageError, match="not clear which input"):
        guise.alter_files("a.png", "two.png", boxes={"files": [entry | {"sha256": None}]})


def test_threads_get_the_results_that_they_would_alone(pixels):
    def altered(seed):
        return guise.alter(pixels, seed=seed % 2).pixels

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(altered, range(4)))
    alone = [altered(0), altered(1)] * 2
    assert all(map(np.array_equal, together, alone)) and not np.array_equal(*alone[:2])


def test_regions_that_are_given_twice_do_not_replace_one_another(pixels):
    with pytest.raises(guise.UsageError, match="given twice"):
        guise.alter(
            pixels, boxes={"regions": [{"box": [0, 0, 20, 20]}], "Regions": [{"box": [50, 0, 20, 20]}]}
        )


def test_templates_are_the_commands(pixels):
    main(["templates", "a.png", "-o", "t.npz"])
    assert np.allclose(guise.templates(pixels), np.load("t.npz")["z_ind"], atol=1e-5)
    with pytest.raises(guise.NoFace):
        guise.templates(pixels[:32, :32])


def test_a_pfrnet_is_read_once_and_again_when_its_file_changes(pixels, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    reads, real = [], suppressor.read_model
    monkeypatch.setattr(suppressor, "read_model", lambda *given: reads.append(given) or real(*given))
    for variant in ("paper", "hardened"):
        shutil.copy(suppressor_path(variant), tmp_path / "mine.safetensors")
        rows = [guise.templates(pixels, pfrnet="~/mine.safetensors") for _ in range(2)]
    assert len(reads) == 2 and np.array_equal(rows[0], guise.templates(pixels, pfrnet=None))


def test_a_batch_tells_its_progress_and_can_be_stopped(pixels):
    for number in range(12):
        stills.saved(Path(f"{number}.png"), pixels[:32, :32])
    cancel, seen = threading.Event(), []
    tell = lambda state: (seen.append(state.entry.status), cancel.set())  # noqa: E731
    report = guise.alter_files(
        Path().glob("*.png"), "out", on_progress=tell, cancel=cancel, jobs=1, report="r.json"
    )
    assert not (report.complete or report.ok) and 0 < len(seen) == len(report.files) < report.total == 13
    assert json.loads(Path("r.json").read_text()) == json.loads(json.dumps(report.to_dict()))


def test_a_batch_that_is_stopped_in_its_first_pass_has_a_report_and_keeps_the_earlier_pages(pixels):
    stills.saved(Path("in.png"), pixels)
    options = {"identity": "l-diverse", "verify": False, "overwrite": True, "report": "r.json"}
    guise.alter_files("in.png", "out/", summary="s.html", **options)
    cancel, before = threading.Event(), Path("s.html").read_bytes()
    report = guise.alter_files(
        "in.png", "out/", summary="s.html", on_progress=lambda _: cancel.set(), cancel=cancel, **options
    )
    assert not (report.files or json.loads(Path("r.json").read_text())["complete"])
    assert len(report.earlier) == 1 and Path("s.html").read_bytes() == before


_PROGRAM = """
import sys
import guise
assert not {"numpy", "PIL", "cv2"} & set(sys.modules)

import logging, multiprocessing, os, random, signal, warnings, xml.etree.ElementTree as tree
import av, cv2, numpy, pillow_heif, scipy.linalg, scipy.ndimage, scipy.sparse, scipy.special, threadpoolctl
from PIL import Image, ImageFile, PngImagePlugin

Image.init()
cv2.setNumThreads(3)
pools = threadpoolctl.ThreadpoolController()

def state():
    return dict(
        pillow=(Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, PngImagePlugin.MAX_TEXT_CHUNK),
        plugins=(set(Image.OPEN), set(Image.SAVE), pillow_heif.options.THUMBNAILS),
        filters=list(warnings.filters), logging=(logging.root.level, list(logging.root.handlers)),
        signals=[signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)],
        threads=(cv2.getNumThreads(), pools.info()), environment=dict(os.environ),
        xml=dict(tree._namespace_map), av=av.logging.get_level(),
        random=(random.getstate(), numpy.random.get_state()[1].tolist()), errors=numpy.geterr(),
        start=multiprocessing.get_start_method(allow_none=True), stderr=os.fstat(2).st_ino,
    )

def unchanged(*_):
    changed = {name: (before[name], now) for name, now in state().items() if now != before[name]}
    assert not changed, changed

before = state()
print("once")
guise.alter("a.png", label="Altered", seed=1).save("a.heic")
guise.templates("a.heic")
report = guise.alter_files(["a.png", "a.heic", "a.mp4"], "out", jobs=2, preset="cover", on_progress=unchanged)
assert report.ok, [each.concerns for each in report.files]
unchanged()
assert not any(name.startswith(("PySide6", "matplotlib")) for name in sys.modules)

logging.getLogger('matplotlib').setLevel(logging.ERROR)  # it says so when its font cache is slow to build
import mediapipe
assert mediapipe.solutions.face_mesh.FACEMESH_LIPS and mediapipe.Image and mediapipe.__version__
"""


def test_a_plain_script_runs_once_in_silence_and_keeps_its_process(pixels):
    from tests import clips

    clips.save(Path("a.mp4"), [pixels] * 2)
    Path("script.py").write_text(_PROGRAM)
    Path("models.py").write_text("raise SystemExit('a module of the user was imported')")
    environment = {name: value for name, value in os.environ.items() if not name.endswith("THREADS")}
    done = subprocess.run(
        [sys.executable, "script.py"],
        env=environment | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "once\n", ""), done.stderr


def test_the_manuals_examples_run(pixels):
    Path("shoot").mkdir()
    for name in ("photo.jpg", "shoot/a.jpg"):
        stills.saved(Path(name), pixels)
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/reference/python.md").read_text("utf-8"), re.DOTALL
    )
    exec("\n".join(examples), {})
    assert len(examples) > 1 and Path("out.jpg").exists() and Path("public/0001.jpg").exists()
