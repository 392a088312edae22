"""Set up whatever a checkout is missing, then start Guise or its tests.

`run`, `run.cmd` and `python main.py` all end here, under any Python from 3.8 on, with no packages.
Progress goes to standard error, so that standard output stays the command's own.
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
WINDOWS = os.name == "nt"
PYTHON = VENV / ("Scripts/python.exe" if WINDOWS else "bin/python")
GUISE = PYTHON.with_name("guise.exe" if WINDOWS else "guise")
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"
VERSIONS = ("3.11", "3.12")  # mediapipe 0.10.21 has no wheel for a later one
TORCH_INDEX = "https://download.pytorch.org/whl/"
# The oldest for which every pin has a wheel.
GLIBC, MACOS = (2, 34), 14
SYSTEMS = "64-bit Windows, macOS 14 or later on Apple silicon, or x86-64 Linux with glibc 2.34 or later"
CUDA_DRIVER, CUDA_CAPABILITY = 580, 7.5  # the least that CUDA 13 runs on
UNUSED = (
    "jax",
    "jaxlib",
    "sentencepiece",
)  # 380 MB that mediapipe asks for and Guise never runs

# What Qt's X11 plugin and OpenCV link to, and the Debian or Ubuntu package that has it.
LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libSM.so.6": "libsm6",
    "libXext.so.6": "libxext6",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def say(message: str) -> None:
    print(f"guise: {message}", file=sys.stderr, flush=True)


def call(*command: object) -> bool:
    """Run a set-up step in view of the user, and tell whether it worked."""
    return subprocess.call([str(word) for word in command], stdout=sys.stderr) == 0


def ask(*command: object) -> str | None:
    """What a command prints, or None if it fails or is not there."""
    try:
        done = subprocess.run(
            [str(word) for word in command], capture_output=True, text=True, errors="replace"
        )
    except OSError:
        return None
    return done.stdout.strip() if done.returncode == 0 else None


def version_of(python: object) -> str | None:
    """None for one that does not run, or that no wheel fits: a 32-bit one, or one under Rosetta."""
    right = {"win32": "'AMD64' in sys.version", "darwin": "platform.machine() == 'arm64'"}
    test = right.get(sys.platform, "sys.maxsize > 2**32")
    return ask(python, "-c", f"import platform, sys; assert {test}; print('%d.%d' % sys.version_info[:2])")


def numbers(text: str | None) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text or "")))


def unsupported(system: str, machine: str) -> str | None:
    """This computer in words, if some of Guise's packages do not exist for it."""
    if system == "Darwin":  # Python's own answers are wrong under Rosetta, and in builds for older systems
        if ask("sysctl", "-n", "hw.optional.arm64") != "1":
            return "a Mac with an Intel processor"
        release = ask("sw_vers", "-productVersion")
        return f"macOS {release}" if numbers(release) < (MACOS,) else None
    if system == "Linux" and machine == "x86_64":
        glibc = ask("getconf", "GNU_LIBC_VERSION")
        return f"Linux with {glibc or 'another C library'}" if numbers(glibc) < GLIBC else None
    # Windows on ARM runs an x64 Python.
    return None if system == "Windows" and machine in ("AMD64", "ARM64") else f"{system} on {machine}"


def check_system() -> None:
    """Stop, before anything is downloaded, where Guise cannot run."""
    if computer := unsupported(platform.system(), platform.machine()):
        sys.exit(f"guise: this is {computer}, and Guise needs {SYSTEMS}")
    if WINDOWS and not all(map(loads, ("msvcp140.dll", "vcruntime140_1.dll"))):
        sys.exit("guise: the Visual C++ runtime is missing; run: winget install Microsoft.VCRedist.2015+.x64")


def pythons() -> Iterator[object]:
    """Interpreters that may do: the installed ones first, then one fetched by uv or micromamba."""
    own = ROOT / ".python" / ("python.exe" if WINDOWS else "bin/python")
    for version in VERSIONS:
        yield f"python{version}"
        yield ask("py", f"-{version}", "-c", "import sys; print(sys.executable)")
        yield from Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")).glob(
            f"versions/{version}.*/bin/python"
        )
    yield from (sys.executable, own)
    if shutil.which("uv") and call("uv", "python", "install", VERSIONS[0]):
        yield ask("uv", "python", "find", "--system", VERSIONS[0])
    create = ("create", "--yes", "--quiet", "--prefix", ROOT / ".python", "--channel", "conda-forge")
    if shutil.which("micromamba") and call("micromamba", *create, f"python={VERSIONS[0]}"):
        yield own


def apt_install(packages: list[str]) -> bool:
    """Install system packages where that is possible, or else print the command that does."""
    root = os.geteuid() == 0
    if root or (shutil.which("sudo") and (sys.stdin.isatty() or ask("sudo", "-n", "true") is not None)):
        say(f"installing {' '.join(packages)}")
        apt = [*([] if root else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        call(*apt, "update")
        if call(*apt, "install", "--yes", "--no-install-recommends", *packages):
            return True
    say(f"some system packages are missing. Get them with:\n  sudo apt-get install {' '.join(packages)}")
    return False


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_libraries() -> bool:
    """Whether the window's system libraries are there, after installing them if need be."""
    missing = [library for library in LIBRARIES if not loads(library)] if sys.platform == "linux" else []
    if not missing:
        return True
    if shutil.which("apt-get"):
        return apt_install([LIBRARIES[library] for library in missing])
    if shutil.which("dnf"):
        names = " ".join(f"'{library}()(64bit)'" for library in missing)
        say(f"some system libraries are missing. Get them with:\n  sudo dnf install {names}")
    else:
        say(f"install the system packages that provide {', '.join(missing)}")
    return False


def make_environment() -> None:
    if version_of(PYTHON) in VERSIONS and ask(PYTHON, "-c", "import pip") is not None:
        return
    python = next((python for python in pythons() if python and version_of(python) in VERSIONS), None)
    if python is None:
        sys.exit(
            f"guise: Python {' or '.join(VERSIONS)} for this processor is needed. "
            "Install one, or install uv (pip install uv), which fetches it, and run this again."
        )
    if ask(python, "-c", "import ensurepip") is None and shutil.which("apt-get"):
        apt_install([f"python{version_of(python)}-venv"])
    say(f"making {VENV} with Python {version_of(python)}")
    if not call(python, "-m", "venv", "--clear", VENV):
        sys.exit(f"guise: {VENV} could not be made")


def has_cuda() -> bool:
    """Whether there is an NVIDIA GPU that the CUDA build of torch can use."""
    if "GPU" not in (ask("nvidia-smi", "-L") or ""):
        return False
    cards = ask("nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader") or ""
    for driver, capability in re.findall(r"^(\d+)[\d.]*, (\d+\.\d+)", cards, re.MULTILINE):
        if int(driver) >= CUDA_DRIVER and float(capability) >= CUDA_CAPABILITY:
            return True
    say(f"CUDA 13 needs driver {CUDA_DRIVER} and a Turing card, or later ones, so Guise will use the CPU")
    return False


def torch_request(version: str, *, platform: str, nvidia: bool, own_source: bool) -> list[str]:
    """pip's arguments for the build of torch that suits the machine, or none where the usual one does.

    PyPI has the CUDA build for Linux, which is 3 GB larger, and the CPU build for Windows. PyTorch's own
    index has the others. It is left alone when pip has been told where to get packages.
    """
    if platform == "linux" and nvidia:
        return [f"torch==={version}"]  # exactly PyPI's, and not a "+cpu" one
    if own_source or not (platform == "linux" or (platform == "win32" and nvidia)):
        return []
    return [f"torch=={version}", "--no-deps", "--index-url", TORCH_INDEX + ("cu130" if nvidia else "cpu")]


def requirements(python: object) -> list[str]:
    """What Guise, its tests and mediapipe ask for, less the `UNUSED`. pip has no way to leave those out."""
    program = "from importlib.metadata import requires as r; print(*r('guise'), *r('mediapipe'), sep='\\n')"
    asked = [
        line.partition('; extra == "dev"')[0] for line in (ask(python, "-Ic", program) or "").splitlines()
    ]
    return [each for each in asked if "extra ==" not in each and not each.startswith((*UNUSED, "mediapipe"))]


def install_packages(project: str) -> None:
    say("installing Guise's packages; the first time this takes a few minutes")
    pip = (
        PYTHON,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--disable-pip-version-check",
        "--no-warn-conflicts",
        "--constraint",
        CONSTRAINTS,
    )
    settings = ask(PYTHON, "-m", "pip", "config", "list") or ""
    torch = torch_request(
        re.findall(r'"torch==(.+?)"', project)[0],
        platform=sys.platform,
        nvidia=has_cuda(),
        own_source=bool(re.search(r"index-url|find-links|no-index", settings)),
    )
    if torch and not call(*pip, *torch):
        say("that build of torch could not be had; taking the usual one")
    mediapipe = re.findall(r'"(mediapipe==.+?)"', project)[0]
    if not (call(*pip, "--no-deps", mediapipe, "--editable", ROOT) and call(*pip, *requirements(PYTHON))):
        sys.exit("guise: the packages could not be installed; pip's reason is above")
    # pip does not compile an editable project, and Python may have been told not to keep what it compiles.
    call(PYTHON, "-m", "compileall", "-q", *(ROOT / package for package in ("api", "cli", "core", "gui")))


def set_up() -> bool:
    """Whether all is ready for the window. A stamp skips the work until the pins or the place change."""
    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    wanted = hashlib.sha256(ascii((str(ROOT), project, CONSTRAINTS.read_bytes())).encode()).hexdigest()
    stamp = VENV / "guise-ready"
    ready = PYTHON.exists() and GUISE.exists() and stamp.exists() and stamp.read_text() == wanted
    if not ready:
        check_system()
    libraries = install_libraries()
    if not ready:
        make_environment()
        install_packages(project)
        if sys.platform == "linux" and not loads("libportaudio.so.2") and shutil.which("apt-get"):
            apt_install(["libportaudio2"])  # only the microphone and a video's preview need it
        stamp.write_text(wanted)
        call(GUISE, "models", "get")  # where the hub does not answer, it says so in one line
    return libraries


def become(*command: object) -> NoReturn:
    words = [str(word) for word in command]
    if WINDOWS:  # its exec returns to the prompt at once
        # Ctrl+C reaches the child too, which may have a recording to finish. Interrupted here, `call` would
        # kill it. A handler, since a child would inherit being told to ignore the signal.
        for name in ("SIGINT", "SIGBREAK"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: None)
        sys.exit(subprocess.call(words))
    os.execv(words[0], words)


def main(arguments: list[str]) -> NoReturn:
    if not set_up() and not arguments:
        sys.exit(1)
    if arguments[:1] == ["test"]:
        os.chdir(ROOT)
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        become(PYTHON, "-m", "pytest", *arguments[1:])
    become(GUISE, *arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
