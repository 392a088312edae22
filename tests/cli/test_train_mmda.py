import itertools
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from guise.core.detection import detect
from guise.core.detection.detect import find_faces
from guise.core.detection.fitness import UNCLEAR
from guise.core.domain.recipe import Recipe, Target
from guise.core.protect.pipeline import analyse, render
from guise.training.own_faces import read_labels
from tests.loaded import MODELS

CELLS = list(
    itertools.product(("female", "male"), ("black", "east-asian", "white"), ("young", "middle", "old"))
)


def test_the_papers_eighteen_faces_make_a_model_that_alters(guise):
    pixels = np.asarray(Image.open("a.png"))
    analysis, lines = analyse(pixels, find_faces(pixels)[0], MODELS), ["File;Gender;Race;Age"]
    Path("faces").mkdir()
    for number, (gender, race, age) in enumerate(CELLS):
        recipe = Recipe(*(Target((name,), 1) for name in (gender, race, age)), seed=number)
        Image.fromarray(render(pixels, [analysis], [recipe])).save(f"faces/{number}.jpg")
        lines.append(f"{number}.jpg;{gender[0].upper()};{race.replace('-', ' ').title()};{age}")
    Path("faces/labels.csv").write_text("\n".join([*lines, "../empty.png;F;Black;old"]))

    status, out, err = guise("train mmda faces -o own.safetensors")
    assert status == 0 and "18 faces" in out and "race: black, east-asian, white" in out
    assert "empty.png: no face found; left out" in err and "holds the faces" in err
    assert os.name == "nt" or Path("own.safetensors").stat().st_mode & 0o077 == 0
    assert len(MODELS.but(face_model=Path("own.safetensors")).face_model.space.spread) == 17

    assert guise("alter a.png -o out.png --model own.safetensors --race black:1 --no-verify --seed 1")[0] == 0
    face = np.s_[100:140, 100:160]
    assert np.asarray(Image.open("out.png"))[face].mean() < 0.9 * pixels[face].mean()
    status, _, err = guise("alter a.png -o other.png --model own.safetensors --race south-asian")
    assert status == 2 and "black, east-asian, white" in err


def test_a_person_is_fitted_beside_a_somewhat_larger_face_that_may_be_an_animals(
    guise, monkeypatch, portrait, portrait2
):
    def unsure_at_the_left(pixels, sighting, *more, real=detect.face_at, **options):
        face = real(pixels, sighting, *more, **options)
        return replace(face, confidence=0.77, problem=UNCLEAR) if face and face.box[0] < 512 else face

    picture = Image.new("RGB", (1024, 600), "grey")
    picture.paste(Image.fromarray(portrait2))
    picture.paste(Image.fromarray(portrait[:256, 96:352]).resize((440, 440)), (512, 0))
    picture.save("c.png", compress_level=1)
    monkeypatch.setattr(detect, "face_at", unsure_at_the_left)
    Path("labels.csv").write_text("file,gender,race,age\nc.png,f,x,young\nb.jpg,m,y,old")
    err = guise("train mmda labels.csv -o own.safetensors")[2]
    assert "b.jpg: the largest face is too unclear" in err and "c.png" not in err


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (["a.png,f,x,young", "gone.png,m,y,old"], "line 3: there is no photo 'gone.png'"),
        (["a.png,f,x,young", "./a.png,m,y,old"], "already on line 2"),
        (
            ["a.png,f,x,young", "b.jpg,\N{FULLWIDTH LATIN CAPITAL LETTER F},y,old"],
            "gender needs 2 to 12 classes, and has 1",
        ),
        (["a.png,f,x,young", "b.jpg,m,Random,old"], "'random' cannot name a class"),
        (["a.png,f,x,young", "b.jpg,m,y,old"], "too few"),
    ],
)
def test_a_wrong_table_gives_one_line(guise, rows, words):
    Path("labels.csv").write_text("\n".join(["file,gender,race,age", *rows]), encoding="utf-8")
    status, _, err = guise("train mmda labels.csv -o own.safetensors")
    assert status == 1 and words in err and err.count("\n") == 1 and not Path("own.safetensors").exists()


def test_labels_that_differ_in_a_sign_or_a_vowel_stay_apart(guise):
    Path("labels.csv").write_text("file,gender,race,age\na.png,f,गोरा,<40\nb.jpg,m,गुरु,≥40", encoding="utf-8")
    labels = [(row["race"], row["age"]) for row in read_labels(Path("labels.csv"))]
    assert labels == [("गोरा", "under-40"), ("गुरु", "over-40")]


@pytest.mark.parametrize("command", ["train mmda t.csv -o pub/m.safetensors", "templates a.png -o pub/t.npz"])
def test_a_private_file_among_exports_brings_a_warning(guise, quick, command):
    assert guise("alter a.png -o pub/")[0] == 0
    assert "among the exports" in guise(command)[2]
