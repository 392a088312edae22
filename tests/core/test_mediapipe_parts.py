import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("first", ["guise.core.detection.mesh._graph", "guise.core.video.strict._segmenter"])
def test_whichever_network_starts_first_needs_nothing_that_the_bundle_leaves_out(first):
    module = first.rpartition(".")[0]
    program = f"import sys; sys.modules['matplotlib'] = None; import {module}; {first}()"
    done = subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[2], capture_output=True)
    assert done.returncode == 0, done.stderr
