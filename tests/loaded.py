"""The built-in models, loaded once for all tests."""

from guise.core.model_set import Models

MODELS = Models(matcher="built-in", detector="built-in")
