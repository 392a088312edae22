"""What an independent recogniser makes of Guise's results. Importing this loads no model."""

import functools
import json

from guise.core.model_files import shipped

RATES_FILE = "privacy-rates.json"


@functools.cache
def independent_rate() -> str:
    """What to say beside the verdict of a recogniser that steered the result. benchmarks/privacy.py measures
    it."""
    rates = json.loads(shipped(RATES_FILE).read_bytes())
    return (
        f"This recogniser steered the result. With default settings an independent one still matched "
        f"{rates['own']:.1%} of test faces, and an attacker who has Guise picked "
        f"{max(rates['parrot'], rates['trained']):.0%} of them out of {rates['people']} people."
    )
