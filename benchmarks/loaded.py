"""The built-in models, whatever else is installed, and SFace as a judge."""

from guise.core.model_set import Models

MODELS = Models(matcher="built-in", detector="built-in")
WITH_SFACE = MODELS.but(matcher="sface")
