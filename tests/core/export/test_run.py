import gc
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from guise.core.analysis.traits import Traits
from guise.core.domain.errors import ModelError
from guise.core.domain.face import Face
from guise.core.domain.recipe import Recipe
from guise.core.export import run
from guise.core.export.job import Job, Settings
from guise.core.media.photo.photo import read_photo
from tests.loaded import MODELS

UNCHECKED = Settings(verify=False, models=MODELS)
DRAWN = Face((10, 10, 20, 20), 1.0, problem="drawn by hand")


def export_all(jobs, settings, **options):
    with run.workers_for(jobs, settings) as workers:
        yield from run.export_all(jobs, settings, workers, **options)


@pytest.fixture
def jobs(tmp_path, portrait):
    Image.fromarray(portrait[:64, :64]).save(source := tmp_path / "a.png")
    return [Job(source, tmp_path / "out" / f"{number}.png", faces=[DRAWN]) for number in range(30)]


def test_faces_and_recipes_that_were_decided_are_taken_as_they_are(tmp_path, portrait):
    job = Job(
        Path("pasted"), tmp_path / "a.png", faces=[DRAWN], recipes=[Recipe(cover="solid")], pixels=portrait
    )
    (entry,) = export_all([job], UNCHECKED)
    written = read_photo(job.output).pixels
    assert entry.concerns == ["1 face covered (drawn by hand)"]
    assert np.ptp(written[12:28, 12:28], axis=(0, 1)).max() == 0
    assert np.array_equal(written[60:], portrait[60:])


def test_nothing_of_a_face_outlives_its_export(tmp_path, portrait):
    def readings():
        gc.collect()
        return {each for each in gc.get_objects() if type(each) is Traits}

    before = readings()
    job = Job(Path("pasted"), tmp_path / "a.png", Recipe(seed=1), pixels=portrait)
    (entry,) = export_all([job], Settings(models=MODELS))
    assert entry.faces[0].similarity is not None
    assert readings() <= before


def test_progress_counts_up_to_the_whole(jobs):
    seen = []
    entries = list(export_all(jobs[:4], UNCHECKED, progress=seen.append))
    assert [entry.output for entry in entries] == [job.output for job in jobs[:4]]
    assert [(each.done, each.fraction) for each in seen] == [(1, 0.25), (2, 0.5), (3, 0.75), (4, 1)]
    assert seen[-1].seconds_left == 0


def test_after_a_cancel_every_file_that_exists_has_an_entry(jobs):
    cancel = threading.Event()
    entries = list(export_all(jobs, UNCHECKED, progress=lambda _: cancel.set(), cancel=cancel))
    assert 0 < len(entries) < len(jobs)
    assert {entry.output for entry in entries} == set(jobs[0].output.parent.iterdir())


def test_a_fault_of_guise_fails_one_file_and_writes_nothing(jobs, monkeypatch):
    monkeypatch.setattr("guise.core.protect.check.render", lambda *_, **__: 1 / 0)
    entries = list(export_all(jobs[:2], UNCHECKED))
    assert [entry.concerns for entry in entries] == [["unexpected ZeroDivisionError (division by zero)"]] * 2
    assert not jobs[0].output.parent.exists()


def test_a_missing_model_stops_the_batch(jobs, tmp_path, portrait):
    jobs[0] = replace(jobs[0], pixels=portrait, faces=None)
    with pytest.raises(ModelError):
        list(export_all(jobs, Settings(models=MODELS.but(face_model=tmp_path / "absent.safetensors"))))


def test_an_input_is_not_replaced_even_when_overwriting(jobs):
    before = jobs[0].source.read_bytes()
    (entry,) = export_all([Job(jobs[0].source, jobs[0].source, faces=[DRAWN])], Settings(overwrite=True))
    assert (entry.status, jobs[0].source.read_bytes()) == ("failed", before)
