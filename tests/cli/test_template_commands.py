"""guise score, guise templates and guise train pfrnet."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import guise
from guise.cli.main import main
from guise.core.detection import detect, fitness
from tests.templates_data import made_up


@pytest.fixture
def here(tmp_path, monkeypatch, portrait, portrait2):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    covered = portrait.copy()
    covered[40:220, 140:310] = 90
    pictures = {"photos/a.png": portrait, "photos/b.png": portrait2, "covered.png": covered}
    for name, pixels in {**pictures, "blank.png": np.zeros((90, 60, 3), np.uint8)}.items():
        Image.fromarray(pixels).save(name, compress_level=1)
    return tmp_path


@pytest.fixture
def own(here):
    people = made_up(people=150)
    np.savez("own.npz", template=people.templates * 7)
    lines = [
        f"p{person};{'F' if female else 'Male'}"
        for person, female in zip(people.people, people.female, strict=True)
    ]
    (here / "labels.csv").write_text("\n".join(["Person;Gender", *lines]))
    return here / "labels.csv"


def largest(capsys):
    return max(json.loads(capsys.readouterr().out)["faces"], key=lambda face: face["box"][2])


def test_score_tells_an_untouched_face_from_a_covered_one(here, capsys):
    assert main(["score", "photos/a.png", "photos/a.png", "--json"]) == 0
    face = largest(capsys)
    assert (face["verdict"], face["matched"], face["similarity"]) == (
        "match",
        True,
        pytest.approx(1, abs=0.01),
    )
    assert face["female"]["original"]["plain"] > 0.5
    assert main(["score", "photos/a.png", "covered.png"]) == 0
    text = capsys.readouterr().out
    assert "no longer matches; a stronger one may" in text
    assert "safe" not in text.lower()


def test_score_of_one_photo_has_no_verdict(here, capsys):
    assert main(["score", "photos/b.png", "--json", "--pfrnet", "Paper"]) == 0
    face = largest(capsys)
    assert (face["similarity"], face["matched"], list(face["female"])) == (None, None, ["original"])


@pytest.mark.parametrize("photos", [["blank.png"], ["photos/a.png", "blank.png"]])
def test_score_without_a_face(here, capsys, photos):
    assert main(["score", *photos]) == 3
    assert "blank.png: no face" in capsys.readouterr().err


def test_templates_of_a_folder(here):
    assert main(["templates", "photos", "-o", "less.npz"]) == 0
    assert main(["templates", "photos", "-o", "more.npz", "--include", "Template, z_dep,paths"]) == 0
    with np.load("less.npz") as less, np.load("more.npz") as more:
        assert set(less) == {"z_ind", "version", "recogniser", "pfrnet"}
        assert [more[name].shape for name in ("z_ind", "template", "z_dep")] == [(2, 496), (2, 512), (2, 16)]
        assert [name[-5:] for name in more["paths"]] == ["a.png", "b.png"]
        assert np.array_equal(less["z_ind"], more["z_ind"])


@pytest.mark.parametrize(("bad", "status"), [("blank.png", 3), ("absent.png", 1)])
def test_templates_names_what_it_leaves_out(here, capsys, bad, status):
    assert main(["templates", bad, "photos/a.png", "-o", "out.npz", "--include", "paths"]) == status
    assert bad in capsys.readouterr().err
    assert list(np.load("out.npz")["paths"]) == [str(here.joinpath("photos/a.png").relative_to(here))]
    assert main(["templates", bad, "-o", "none.npz"]) == status
    assert not (here / "none.npz").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["photos", "-o", "photos/a.png"], 2, "must end in .npz"),
        (["photos", "-o", "own.npz"], 1, "--overwrite"),
        (["own.npz", "-o", "own.npz", "--overwrite"], 2, "never replaced"),
        (["photos", "-o", "x.npz", "--include", "gender"], 2, "unknown 'gender'"),
        (["photos", "-o", "x.npz", "--pfrnet", "labels.csv"], 1, "damaged"),
        (["own.npz", "-o", "x.npz"], 1, "not unnamed-32"),
    ],
)
def test_templates_refuses(own, capsys, arguments, status, words):
    assert main(["templates", *arguments]) == status
    assert words in capsys.readouterr().err


def test_a_model_fitted_to_own_templates_is_then_used_on_them(own, capsys):
    assert (
        main(
            ["train", "pfrnet", "labels.csv", "--templates", "own.npz", "-o", "m.safetensors", "--steps", "5"]
        )
        == 0
    )
    assert "30 held-out people" in capsys.readouterr().out
    assert main(["templates", "own.npz", "--pfrnet", "m.safetensors", "-o", "out.npz"]) == 0
    z_ind, female = np.load("out.npz")["z_ind"], made_up(people=150).female
    assert z_ind.shape == (300, 31)
    assert np.linalg.norm(z_ind[female].mean(axis=0) - z_ind[~female].mean(axis=0)) < 0.2

    def status_of(templates):
        np.savez("more.npz", template=templates)
        return main(["templates", "more.npz", "--pfrnet", "m.safetensors", "-o", "out.npz", "--overwrite"])

    others = made_up(people=150, seed=1).templates
    assert not any(map(status_of, [others, *np.split(others[:40], 20), others[:1].repeat(50, axis=0)]))
    assert status_of(others[:, ::-1]) == 1 and "another recogniser's" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text.replace("p1;Male", "p1;1", 1), "line 4: gender must be female or male"),
        (lambda text: text.replace("p1;Male", "P1;female", 1), "line 5: p1 has another gender"),
        (lambda text: text.replace("p1;", ";", 1), "line 4: the person is missing"),
        (lambda text: text.replace("Male", "F"), "needs 50 people of each gender"),
        (lambda text: text + "\nextra;F", "301 rows for 300 templates"),
        (lambda text: text.replace("\np0;F", "", 1) + "\np0;F", "not in their order"),
    ],
)
def test_training_names_what_is_wrong_with_the_labels(own, capsys, change, words):
    own.write_text(change(own.read_text()))
    assert main(["train", "pfrnet", "labels.csv", "--templates", "own.npz", "-o", "m.safetensors"]) == 1
    assert words in capsys.readouterr().err


def test_copies_of_a_photo_do_not_count_as_further_photos(own, capsys):
    np.savez("own.npz", template=made_up(people=150).templates[::2].repeat(2, axis=0))
    assert main(["train", "pfrnet", "labels.csv", "--templates", "own.npz", "-o", "m.safetensors"]) == 1
    said = capsys.readouterr().err
    assert "line 3: repeats a template; 150 such" in said and "two photos or more" in said


@pytest.mark.parametrize(("turns", "status"), [(0, 0), (2, 3)])
def test_an_unclear_face_that_may_be_upside_down_is_not_read(here, monkeypatch, portrait, turns, status):
    def unclear(*given, real=detect.face_at, **options):
        return (face := real(*given, **options)) and replace(face, problem=fitness.UNCLEAR)

    monkeypatch.setattr(detect, "face_at", unclear)
    Image.fromarray(np.rot90(portrait[:256, 96:352], turns)).save("c.png")
    assert main(["templates", "c.png", "-o", "t.npz"]) == main(["score", "c.png"]) == status


@pytest.mark.parametrize("confidence", [0.6, 0.77])
def test_what_may_be_an_animal_gets_no_template_and_no_gender(
    here, capsys, monkeypatch, portrait, portrait2, confidence
):
    def unsure_at_the_left(pixels, sighting, real=detect.face_at, **options):
        face = real(pixels, sighting, **options)
        return replace(face, confidence=confidence) if face and face.box[0] < 512 else face

    def beside(shrunk):
        picture = Image.new("RGB", (1024, 600), "grey")
        picture.paste(Image.fromarray(portrait2))
        picture.paste(Image.fromarray(portrait[:256, 96:352]).resize((shrunk, shrunk)), (512, 0))
        picture.save("c.png", compress_level=1)
        return main(["templates", "c.png", "-o", "t.npz", "--overwrite"])

    hers = guise.templates(portrait)[0]
    monkeypatch.setattr(detect, "face_at", unsure_at_the_left)
    assert main(["templates", "photos/b.png", "-o", "t.npz"]) == 3
    assert beside(200) == 3  # she would be a bystander
    assert beside(440) == 0
    (row,), (from_library,) = np.load("t.npz")["z_ind"], guise.templates("c.png")
    assert row @ hers > 0.8 and from_library @ hers > 0.8
    capsys.readouterr()
    assert main(["score", "c.png", "c.png", "--json"]) == 0
    faces = json.loads(capsys.readouterr().out)["faces"]
    assert [(bool(each["female"]), each["verdict"]) for each in faces] == [(False, "match"), (True, "match")]
