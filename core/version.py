"""The release number, in the one place that the package, the command and the window read it from."""

VERSION = "0.2.0"
