"""The terms of other people's software in a bundle."""

import re
from collections.abc import Iterable
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

# The wheels of Qt and PyAV lack the terms of what they hold.
_FOLDER, _OURS = Path(__file__).with_name("licences"), ("README.txt", "GPL-3.0.txt", "LGPL-3.0.txt")
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


def notices(modules: Iterable[str]) -> str:
    """Each distribution that these modules come from, with its licence files in full."""
    owners = packages_distributions()
    names = {name for module in modules for name in owners.get(module.partition(".")[0], ())} - {"guise"}
    parts = [(_FOLDER / name).read_text(encoding="utf-8") for name in _OURS]
    for name in sorted(names, key=str.lower):
        found = distribution(name)
        about = {key.lower(): value for key, value in found.metadata.json.items()}
        licence = str(about.get("license_expression") or about.get("license") or "see below")
        parts.append(f"{'=' * 100}\n{name} {found.version}: {licence.splitlines()[0]}\n")
        for file in found.files or ():
            if _LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc"):
                parts.append(f"--- {file.name}\n{file.read_binary().decode(errors='replace')}")
    return "\n".join(parts)
