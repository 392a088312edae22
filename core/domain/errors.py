"""Errors that a user can act on. The message is one line, shown as it is."""


class GuiseError(Exception):
    """Something the user can put right."""


class UsageError(GuiseError):
    """A request that is wrong in itself, such as an unknown class or a value out of range."""


class InputError(GuiseError):
    """A file or device that cannot be read."""


class NoFace(InputError):
    """A picture in which no face was found, where one is needed."""


class OutputError(GuiseError):
    """A result that cannot be written."""


class ModelError(GuiseError):
    """A model that is missing, damaged or made for something else."""


class Cancelled(GuiseError):
    """The user stopped the work."""
