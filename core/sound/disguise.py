"""Disguising the voices in a stream of samples, throughout or in spans."""

import math
from collections.abc import Sequence

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.sound.vocoder import Vocoder
from guise.core.sound.voice import Voice

THROUGHOUT = ((-math.inf, math.inf),)
_BLOCK = 20  # frames at a time, however the samples come, so that the result does not depend on that
_FADE = 0.02  # seconds, outside each span, in which the original gives way without a click
_KNEE = 0.7  # of full scale; pulses peak higher than a voice does, and are rounded off from here


class Disguise:
    """Takes (samples, channels) in any portions, and gives as many back, an eighth of a second later.

    `spans` are in seconds, on a clock that reads `start` at the first sample. Outside them, nothing changes.
    """

    def __init__(
        self,
        secret: int,
        rate: int,
        channels: int,
        spans: Sequence[tuple[float, float]] = THROUGHOUT,
        start: float = 0.0,
    ) -> None:
        # The noise can be heard, so it is no draw of the secret's.
        self._vocoder = vocoder = Vocoder(rate, channels, np.random.default_rng(0))
        self._voice = Voice(secret, vocoder.hop / rate, vocoder.frequencies)
        self._rate, self._spans, self._start = rate, spans, start
        self._lead = vocoder.reach - vocoder.hop  # samples that the next frame sees of what has been given
        self._held: Array = np.zeros((self._lead, channels), np.float32)
        self._given = 0

    def push(self, samples: Array) -> Array:
        """What is ready so far."""
        vocoder, held = self._vocoder, np.concatenate([self._held, samples], dtype=np.float32)
        length, ready = _BLOCK * vocoder.hop, [held[:0]]
        while len(held) >= (needed := length - vocoder.hop + 2 * vocoder.reach):
            ready.append(self._block(held[:needed], held[self._lead : self._lead + length]))
            held, self._given = held[length:], self._given + length
        self._held = held
        return np.concatenate(ready)

    def finish(self) -> Array:
        """The rest."""
        rest, vocoder = len(self._held) - self._lead, self._vocoder
        silence = np.zeros((_BLOCK * vocoder.hop + 2 * vocoder.reach, self._held.shape[1]))
        return self.push(silence)[:rest]

    def _block(self, seen: Array, original: Array) -> Array:
        times = self._start + (self._given + np.arange(len(original))) / self._rate
        near = [span for span in self._spans if span[0] - _FADE < times[-1] and times[0] < span[1] + _FADE]
        if not near:
            return original
        outside = np.min([np.maximum(start - times, times - end) for start, end in near], axis=0)
        kept = np.clip(outside / _FADE, 0, 1).astype(np.float32)[:, None]
        return kept * original + (1 - kept) * self._spoken(seen)

    def _spoken(self, seen: Array) -> Array:
        vocoder, voice = self._vocoder, self._voice
        frames = np.lib.stride_tricks.sliding_window_view(seen, 2 * vocoder.reach, axis=0)[:: vocoder.hop]
        pitch, voicing = vocoder.pitch(frames)
        new_pitch, read_at = voice.intone(pitch, voicing)
        envelopes = voice.colour(vocoder.envelopes(frames, pitch, voicing, read_at), voicing, vocoder.widths)
        wave = vocoder.speak(new_pitch, voicing, envelopes)
        soft = np.clip(wave, -_KNEE, _KNEE)
        return soft + (1 - _KNEE) * np.tanh((wave - soft) / (1 - _KNEE))
