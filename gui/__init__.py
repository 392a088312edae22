"""The window: Qt views over plain state objects."""

from guise.gui.qt_environment import load_torch_runtime

load_torch_runtime()  # here, since it must come before any module of this package imports Qt
