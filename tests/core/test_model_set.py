import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from guise.core.domain.errors import ModelError
from guise.core.model_files import shipped
from guise.core.model_set import Models
from tests.loaded import MODELS


def test_threads_and_other_choices_share_one_copy():
    models = Models(device="cpu")
    with ThreadPoolExecutor(4) as threads:
        parsers = set(threads.map(lambda _: models.but(matcher="sface").parser, range(4)))
    assert parsers == {models.parser} != {Models(device="cpu").parser}


def test_a_users_face_model_is_read_again_only_when_it_is_chosen_again(tmp_path):
    path = tmp_path / "own.safetensors"
    shutil.copy(shipped("face-model.safetensors"), path)
    own = MODELS.but(face_model=path)
    first = own.face_model
    path.write_bytes(b"junk")
    assert own.but(detector="auto").face_model is first is not MODELS.face_model
    with pytest.raises(ModelError, match=r"own\.safetensors"):
        _ = own.but(face_model=path).face_model


def test_a_worker_is_sent_the_choice_and_keeps_one_set_for_all_its_jobs():
    assert MODELS.parser and len(sent := pickle.dumps(MODELS)) < 200
    assert pickle.loads(sent) is pickle.loads(sent) and pickle.loads(sent).choice == MODELS.choice


def test_sface_is_the_one_installed_now_but_stays_for_work_in_hand(tmp_path, monkeypatch):
    monkeypatch.setattr("guise.core.recognition.sface.SFace", lambda path: path.name)
    installed = [None, tmp_path / "newer", tmp_path / "first"]
    monkeypatch.setattr("guise.core.model_set.optional", lambda _: installed.pop())
    in_hand = Models(matcher="sface")
    assert (in_hand.matcher, in_hand.but().matcher, in_hand.matcher) == ("first", "newer", "first")
    with pytest.raises(ModelError, match="not installed"):
        _ = in_hand.but().matcher
