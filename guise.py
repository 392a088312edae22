"""`import guise` in a checkout. The wheel has `api/` as the package, with the other folders inside it."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

_root = Path(__file__).resolve().parent
_folders = [str(_root / "api"), str(_root)]
_spec = spec_from_file_location("guise", _root / "api" / "__init__.py", submodule_search_locations=_folders)
assert _spec and _spec.loader
sys.modules["guise"] = module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["guise"])
