import threading

import numpy as np
import pytest
from PySide6.QtWidgets import QDialogButtonBox, QFileDialog

import guise
from guise import Outcome
from guise.core.detection.detect import find_faces
from guise.core.protect.check import judged
from guise.core.suppression import gender
from guise.core.suppression.suppressor import Suppressor
from guise.gui.dialogs import ask
from guise.gui.panel.export import ExportDialog
from guise.gui.panel.panel import ScorePanel
from guise.gui.work.worker import stop_workers
from tests.loaded import MODELS

PATIENCE = 60_000  # ms; only a failing test waits this long


@pytest.fixture(scope="module")
def keypoints(portrait):
    return max(find_faces(portrait), key=lambda face: face.box[2]).keypoints


@pytest.fixture
def panel(qtbot):
    widget = ScorePanel()
    qtbot.addWidget(widget)
    widget.show()
    yield widget
    stop_workers(widget)


def outcome(similarity):
    return judged(Outcome((0, 0, 1, 1), "altered"), similarity, MODELS.matcher, encoded=False)


def wait_for(qtbot, label, words):
    qtbot.waitUntil(lambda: label.isVisible() and words in label.text(), timeout=PATIENCE)


def test_it_says_what_it_is_waiting_for(panel, qtbot):
    assert "Loading" in panel.status.text()
    wait_for(qtbot, panel.status, "Select a face")
    assert not panel.export.isEnabled()
    assert panel.minimumSizeHint().width() <= 270


def test_the_verdict_follows_the_newest_edit(panel, qtbot, portrait, keypoints):
    buffer = portrait.copy()
    panel.show_face(portrait, buffer, keypoints, outcome(1))
    buffer[:] = 0  # the window paints its next preview into the same array
    wait_for(qtbot, panel.match.verdict, "still matches")
    assert f"{MODELS.matcher.accuracy:.1%}" in panel.measured.text()
    before, after = (cell.text() for cell in panel.gender.cells["plain"])
    assert before.startswith("female") and after == before
    for altered, similarity in ((portrait, 1), (buffer, 0)):
        panel.show_face(portrait, altered, keypoints, outcome(similarity))
    wait_for(qtbot, panel.match.verdict, "no longer matches; a stronger one may")
    assert not panel.grab().isNull()


def test_a_busy_scorer_blocks_nothing_and_its_late_answer_is_dropped(
    panel, qtbot, portrait, keypoints, monkeypatch
):
    started, release = threading.Event(), threading.Event()

    def slow(*asked, real=gender.read_gender):
        started.set()
        release.wait(PATIENCE / 1000)
        return real(*asked)

    monkeypatch.setattr(gender, "read_gender", slow)
    panel.show_face(portrait, portrait, keypoints, outcome(1))
    qtbot.waitUntil(started.is_set, timeout=PATIENCE)
    panel.clear("No face here.")
    release.set()
    wait_for(qtbot, panel.status, "No face here.")
    assert panel.match.verdict.text() == ""


def test_the_figures_are_the_chosen_models_own(panel, qtbot):
    for index, variant in enumerate(("hardened", "paper")):
        panel.variant.setCurrentIndex(index)
        wait_for(qtbot, panel.status, "Select a face")
        worst = Suppressor(variant).results["attacks"]["worst"]["accuracy"][0]
        assert panel.figures.rows["Worst case"][0].text() == f"{worst:.1%}"


def test_a_damaged_suppressor_leaves_the_verdict(request, qtbot, portrait, keypoints, monkeypatch, tmp_path):
    (damaged := tmp_path / "pfrnet.safetensors").write_bytes(b"nonsense")
    monkeypatch.setattr("guise.core.suppression.gender.suppressor_path", lambda choice: damaged)
    panel = request.getfixturevalue("panel")  # only now: a new one starts loading it at once
    panel.show_face(portrait, portrait, keypoints, outcome(1))
    wait_for(qtbot, panel.match.verdict, "still matches")
    assert "damaged" in panel.problems.text()
    assert not panel.export.isEnabled()


def test_export_writes_the_edited_faces_z_ind_alone(panel, qtbot, portrait, keypoints, monkeypatch, tmp_path):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "face"), ""))
    altered = portrait[:, ::-1]
    panel.show_face(portrait, altered, keypoints, outcome(1))
    qtbot.waitUntil(panel.export.isEnabled, timeout=PATIENCE)
    panel.export.click()
    panel.findChild(ExportDialog).findChild(QDialogButtonBox).accepted.emit()
    with np.load(tmp_path / "face.npz") as file:
        assert set(file) == {"z_ind", "version", "recogniser", "pfrnet"}
        expected = Suppressor("hardened").split(MODELS.matcher.extract([(altered, keypoints)]))[0]
        assert file["z_ind"][0] @ expected[0] > 0.99


def test_a_template_is_not_saved_among_exports_without_a_question(
    panel, qtbot, portrait, keypoints, monkeypatch, tmp_path
):
    guise.alter(portrait, preset="cover").save(tmp_path / "public" / "a.png")
    target, asked = tmp_path / "public" / "face.npz", []
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(target), ""))
    monkeypatch.setattr(ask, "choose", lambda _, text, *answers: asked.append(text))
    panel.show_face(portrait, portrait, keypoints, outcome(1))
    qtbot.waitUntil(panel.export.isEnabled, timeout=PATIENCE)
    panel.export.click()
    (dialog := panel.findChild(ExportDialog)).accept()
    assert not target.exists() and "among the exports" in asked[0]
    dialog.reject()
