"""Controllable face privacy for photos, video and webcams.

>>> result = guise.alter("photo.jpg", gender="female:2", age="old")
>>> result.save("out.jpg")

Nothing is loaded until it is used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from guise.core.domain.errors import (
    Cancelled,
    GuiseError,
    InputError,
    ModelError,
    NoFace,
    OutputError,
    UsageError,
)
from guise.core.version import VERSION

__version__ = VERSION
_HOMES = {
    "pictures": ("Picture", "Result", "alter", "detect", "templates"),
    "files": ("alter_files", "detect_files"),
    "options": ("Options",),
    "core.domain.attempt": ("Attempt",),
    "core.domain.face": ("Box", "Face"),
    "core.domain.outcome": ("Outcome", "Risk", "Verdict"),
    "core.domain.recipe": ("Recipe", "Target"),
    "core.domain.region": ("Region",),
    "core.export.batch": ("Report",),
    "core.export.listing": ("Detection", "Listing"),
    "core.export.report": ("Entry",),
    "core.export.run": ("Progress",),
}
__all__ = [
    "Attempt", "Box", "Cancelled", "Detection", "Entry", "Face", "GuiseError", "InputError", "Listing",
    "ModelError", "NoFace", "Options", "Outcome", "OutputError", "Picture", "Progress", "Recipe", "Region",
    "Report", "Result", "Risk", "Target", "UsageError", "Verdict", "alter", "alter_files", "detect",
    "detect_files", "templates",
]  # fmt: skip

if TYPE_CHECKING:
    from guise.core.domain.attempt import Attempt
    from guise.core.domain.face import Box, Face
    from guise.core.domain.outcome import Outcome, Risk, Verdict
    from guise.core.domain.recipe import Recipe, Target
    from guise.core.domain.region import Region
    from guise.core.export.batch import Report
    from guise.core.export.listing import Detection, Listing
    from guise.core.export.report import Entry
    from guise.core.export.run import Progress
    from guise.files import alter_files, detect_files
    from guise.options import Options
    from guise.pictures import Picture, Result, alter, detect, templates
else:

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"guise.{home}"), name)
        raise AttributeError(f"module 'guise' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __all__
