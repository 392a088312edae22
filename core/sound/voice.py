"""A new voice, drawn from a secret, and what it makes of a speaker's pitch, formants and timbre.

A shift could be shifted back. So the speaker's own usual pitch and timbre are measured as the speech goes,
and replaced: many speakers give one result. What is shifted, the formants, also wanders at random.
"""

import math
import statistics
from collections import deque

import numpy as np

from guise.core.domain.arrays import Array

_SEMITONE = math.log(2) / 12
_DECIBEL = math.log(10) / 10
_LOW, _HIGH = (92.0, 118.0), (180.0, 225.0)  # Hz; ordinary men's and women's pitches, 7 semitones apart
_APART = 3.25 * _SEMITONE  # nearer to the speaker's own pitch than this, the voice takes its other one
_MELODY = (0.5, 0.8)  # the share of the intonation that is kept; questions and tones need some
_WIDEST = 5 * _SEMITONE  # that intonation strays
_GLIDE, _SETTLE = 0.02, 0.15  # seconds in which the pitch, and the formants, follow a change
_STEADY = 5  # frames of which the middle pitch is taken, against slips of an octave
_PITCH_MEMORY, _TIMBRE_MEMORY = 1.0, 2.0  # seconds of voice; long beside a syllable, short beside a turn
_FIRST_TIMBRE = 0.5  # seconds of voice that count as heard already, or the first vowel would be the timbre
_FORMANTS = (500.0, 1500.0, 2500.0, 3500.0)  # Hz; those of a plain tube as long as a throat
_WITH_PITCH = 0.15  # how far formants move with the pitch, in logarithms
_SHIFT = (0.04, 0.08)  # and how much further
_UNEVEN = 0.04  # the most by which one formant moves more or less than the others
_WANDER, _PITCH_WANDER = 0.025, 0.6 * _SEMITONE  # standard deviations
_WANDER_TIME = 0.5  # seconds; a phrase has several turns
_SPEECH = (500.0, 8000.0, -9.0)  # voiced speech is level up to the first, in Hz, and then falls: dB an octave
_COLOURS, _COLOURING = 6, 2.0 * _DECIBEL  # ripples in the new timbre, and the deviation of each
_MOST_GAIN = 12 * _DECIBEL  # more would raise the hiss where a telephone has no voice


class Voice:
    """Takes one recording's frames in order, `step` seconds apart, with envelopes at `frequencies`."""

    def __init__(self, secret: int, step: float, frequencies: Array) -> None:
        self._random = random = np.random.default_rng(secret)
        self._step, self._frequencies = step, frequencies
        self._pitches = [random.uniform(*np.log(each)) for each in random.permutation([_LOW, _HIGH])]
        self._melody, self._shift = random.uniform(*_MELODY), random.uniform(*_SHIFT)
        self._uneven = random.uniform(-_UNEVEN, _UNEVEN, len(_FORMANTS))
        knee, top, slope = _SPEECH
        self._speech = frequencies <= top
        self._usual = slope * _DECIBEL * np.log2(np.hypot(frequencies / knee, 1))
        mels = np.log1p(np.minimum(frequencies, top) / 700) / math.log1p(top / 700)
        ripples = np.cos(np.pi * np.arange(1, _COLOURS + 1)[:, None] * mels)
        self._colour = random.normal(0, _COLOURING, _COLOURS) @ ripples
        self._spread = np.array([np.interp(frequencies, _FORMANTS, each) for each in np.eye(len(_FORMANTS))])
        self._wander = random.standard_normal(1 + len(_FORMANTS))
        self._drift = self._wander.copy()
        self._recent: deque[float] = deque(maxlen=_STEADY)
        self._own_pitch = self._heard = 0.0
        self._pitch = self._wanted = self._pitches[0]
        self._stretch = self._shift
        self._own_timbre: Array = np.zeros(len(frequencies))
        self._timbre_heard = _FIRST_TIMBRE

    def intone(self, pitch: Array, voicing: Array) -> tuple[Array, Array]:
        """Each frame's new pitch, and the frequency at which to read each point of its envelope."""
        pitches, stretches, keep = [], [], math.exp(-self._step / _WANDER_TIME)
        kicks = self._random.standard_normal((len(pitch), len(self._wander))) * math.sqrt(1 - keep**2)
        for own, voiced, kick in zip(np.log(pitch), voicing > 0.5, kicks, strict=True):
            self._wander = keep * self._wander + kick
            self._drift += (self._wander - self._drift) * self._step / _SETTLE
            if voiced:
                self._follow(own)
            self._pitch += (self._wanted - self._pitch) * min(self._step / _GLIDE, 1)
            pitches.append(self._pitch + _PITCH_WANDER * self._drift[0])
            stretches.append(self._stretch + self._uneven + _WANDER * self._drift[1:])
        return np.exp(pitches), self._frequencies * np.exp(-np.array(stretches) @ self._spread)

    def _follow(self, pitch: float) -> None:
        self._recent.append(pitch)
        pitch, self._heard = statistics.median(self._recent), self._heard + self._step
        self._own_pitch += (pitch - self._own_pitch) * self._step / min(self._heard, _PITCH_MEMORY)
        if abs(self._pitches[0] - self._own_pitch) < _APART:
            self._pitches.reverse()
        melody = _WIDEST * math.tanh(self._melody * (pitch - self._own_pitch) / _WIDEST)
        self._wanted, rise = self._pitches[0] + melody, self._pitches[0] - self._own_pitch
        stretch = _WITH_PITCH * math.tanh(rise) + math.copysign(self._shift, rise)
        self._stretch += (stretch - self._stretch) * self._step / min(self._heard, _SETTLE)

    def colour(self, envelopes: Array, voicing: Array, widths: Array) -> Array:
        """Envelopes (frames, channels, points) in the new timbre, and as loud as they were."""
        gains = []
        for envelope, voiced in zip(np.log(np.exp(envelopes).sum(axis=1)), voicing > 0.5, strict=True):
            if voiced:
                self._timbre_heard = min(self._timbre_heard + self._step, _TIMBRE_MEMORY)
                own = envelope - self._usual
                own -= np.median(own[self._speech])
                self._own_timbre += (own - self._own_timbre) * self._step / self._timbre_heard
            gains.append(self._colour - np.clip(self._own_timbre, -_MOST_GAIN, _MOST_GAIN) * self._speech)
        coloured = envelopes + np.array(gains)[:, None]
        before, after = (np.log(np.exp(each) @ widths) for each in (envelopes, coloured))
        return coloured + (before - after)[..., None]
