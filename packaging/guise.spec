# A self-contained Guise for the system that builds it: see docs/guide/install.md.
import runpy
import shutil
import sys
import tomllib
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, copy_metadata

from guise.cli.doctor import PACKAGES
from guise.cli.launcher import ICON, MAC_PROPERTIES

HERE = Path(SPECPATH)
ROOT = HERE.parent
# PyInstaller follows neither guise.py nor an editable install, so the source is laid out as the wheel has it.
STAGE = Path(workpath) / "source"
shutil.rmtree(STAGE, ignore_errors=True)
layout = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["package-dir"]
for package, source in layout.items():
    shutil.copytree(ROOT / source, STAGE.joinpath(*package.split(".")), ignore=shutil.ignore_patterns("__pycache__"))
FILES = [path.relative_to(STAGE) for path in STAGE.rglob("*") if path.is_file()]
# Installed for mediapipe, for development or by choice, and never run by Guise.
UNUSED = [
    *("jax", "jaxlib", "matplotlib", "mediapipe.python.solutions", "mediapipe.tasks", "sentencepiece"),
    *("hypothesis", "mypy", "pytest", "skimage", "tkinter", "transformers", "pyvirtualcam"),
]

analysis = Analysis(
    [str(HERE / "bundle_main.py")],
    pathex=[str(STAGE)],
    # Commands are imported by name, which PyInstaller cannot follow.
    hiddenimports=[
        ".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in FILES if path.suffix == ".py"
    ],
    datas=[(str(STAGE / path), str(path.parent)) for path in FILES if path.suffix != ".py"]
    + collect_data_files("mediapipe", includes=["modules/face_*", "modules/selfie_*"])
    + [entry for name in PACKAGES for entry in copy_metadata(name)],
    binaries=collect_dynamic_libs("ai_edge_litert", search_patterns=["libLiteRt.*"]),  # loaded by its path
    excludes=UNUSED,
)
# torch ships 130 MB of its own test programs. It refuses to load without the one that is kept.
for listing in (analysis.binaries, analysis.datas):
    listing[:] = [
        entry
        for entry in listing
        if Path(entry[0]).parts[:2] not in (("torch", "test"), ("torch", "bin")) or "shm_manager" in entry[0]
    ]
archive = PYZ(analysis.pure)
icon = None if sys.platform == "linux" else str(ICON)
programs = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in (("guise", True), ("guise-window", False))
]

terms = Path(workpath) / "THIRD-PARTY.txt"
notices = runpy.run_path(str(HERE / "notices.py"))["notices"]
packages = (Path(name).parts[0] for name, *_ in (*analysis.pure, *analysis.binaries))
terms.write_text(notices(packages), encoding="utf-8")
legal = [(path.name, str(path), "DATA") for path in (terms, ROOT / "LICENSE")]

folder = COLLECT(*programs, analysis.binaries, analysis.datas, legal, name="Guise")
for _, source, _ in legal:  # beside the programs too, where people look
    shutil.copy(source, folder.name)
if sys.platform == "darwin":
    BUNDLE(folder, name="Guise.app", icon=icon, info_plist=MAC_PROPERTIES | {"CFBundleExecutable": "guise-window"})
