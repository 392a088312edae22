"""The bundle's entry point."""

import sys

from guise.cli.main import start
from guise.core.export.workers import WORKER_FLAG, serve

if __name__ == "__main__":
    if sys.argv[1:] == [WORKER_FLAG]:
        serve()
    start()
