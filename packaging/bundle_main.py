"""The bundle's entry point."""

import multiprocessing

from guise.cli.main import start

if __name__ == "__main__":
    multiprocessing.freeze_support()  # a worker process is this same program, started again
    start()
