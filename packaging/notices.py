"""The terms of other people's software in a bundle."""

import re
from collections.abc import Iterable
from importlib.metadata import distribution, packages_distributions

_PREFACE = """\
Third-party software in this bundle
===================================

Guise's own code is under the MIT licence (LICENSE). The cards beside its models state their terms.

The PyAV and pillow-heif builds in this bundle carry the x264 and x265 encoders, which are under the GNU GPL,
version 2 or later, and FFmpeg, libheif and libde265. Whoever passes the bundle on must meet the GPL for it,
which includes offering the source. H.264 and HEVC are patented in some countries. Qt and PySide6 are used
under the GNU LGPL, version 3, as shared libraries that can be replaced. Python is under the PSF licence.
On Linux, system libraries from the machine that built the bundle keep that distribution's terms.
"""
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


def notices(modules: Iterable[str]) -> str:
    """Each distribution that these modules come from, with its licence files in full."""
    owners = packages_distributions()
    names = {name for module in modules for name in owners.get(module.partition(".")[0], ())} - {"guise"}
    parts = [_PREFACE]
    for name in sorted(names, key=str.lower):
        found = distribution(name)
        about = {key.lower(): value for key, value in found.metadata.json.items()}
        licence = str(about.get("license_expression") or about.get("license") or "see below")
        parts.append(f"{'=' * 100}\n{name} {found.version}: {licence.splitlines()[0]}\n")
        for file in found.files or ():
            if _LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc"):
                parts.append(f"--- {file.name}\n{file.read_binary().decode(errors='replace')}")
    return "\n".join(parts)
