import subprocess
import sys

from guise import assets


def test_altering_a_photo_loads_no_library_that_is_slow_to_start(tmp_path):
    slow = {"av", "jax", "matplotlib", "onnx", "PySide6", "scipy", "sklearn", "torch"}
    program = (
        "import sys; from guise.cli.main import main; assert not main(sys.argv[1:]); print(*sys.modules)"
    )
    alter = [
        "alter",
        assets.FOLDER / "sample.jpg",
        "-o",
        tmp_path / "a.jpg",
        "--device",
        "cpu",
        "--seed",
        "1",
    ]
    assert not slow & set(subprocess.check_output([sys.executable, "-c", program, *alter], text=True).split())
