"""Speech taken apart into pitch and spectral envelope, and made again from pulses and noise.

Nothing of the recorded wave is passed on, so the fine structure of a larynx is gone for good. The pitch is
Boersma's (1993); the envelope follows CheapTrick (Morise 2015). All channels share one pitch and one source,
which keeps them in phase.
"""

import numpy as np
from scipy import fft

from guise.core.domain.arrays import Array

_HOP = 0.006  # seconds between frames; a stop consonant's burst is about as long
_WINDOW = 0.048  # seconds; three periods of the lowest pitch
_PITCHES = (62.5, 500.0)  # Hz; a deep man's to a child's
_PITCH_BAND = (50.0, 1000.0)  # Hz; where harmonics are strong, and hiss is not
_LAG_RATE = 8000  # Hz; how finely periods are searched
_OCTAVE_COST = 0.04  # of correlation; twice a period correlates as well as the period does
_VOICED = (0.35, 0.65)  # correlations between which a frame goes from noise to voice
_PERIODS = 3  # in the envelope's window, which makes its power the same at any point of a period
_UNVOICED_PITCH = 200.0  # Hz; sets the window where there is no pitch
_BREATH = (4500.0, 600.0)  # Hz; above the first a voice turns to noise, over about the second
_MEL_STEP = 25  # mels between the envelope's points; a third of a formant's width
_RING = 0.02  # seconds for which the narrowest formant rings
_FLOOR = 1e-14  # power; below a 24-bit sample's


class Vocoder:
    """Frames are `hop` samples apart, and each sees `reach` samples to either side of its centre.

    An envelope is the logarithm of power at each of `frequencies`.
    """

    def __init__(self, rate: int, channels: int, noise: np.random.Generator) -> None:
        self._rate, self._noise = rate, noise
        self.hop, self.reach = max(round(_HOP * rate), 1), max(round(_WINDOW * rate / 2), 2)
        top = 2595 * np.log10(1 + rate / 2 / 700)
        self.frequencies: Array = 700 * (10 ** (np.linspace(0, top, int(top / _MEL_STEP) + 2) / 2595) - 1)
        self.widths: Array = np.gradient(self.frequencies)
        self._offsets = (np.arange(-self.reach, self.reach) / rate).astype(np.float32)
        self._size = 2 * fft.next_fast_len(round(1.35 * self.reach), real=True)  # with room for a period
        self._span = 2 * fft.next_fast_len(self.hop + round(_RING * rate / 2), real=True)
        self._bins = fft.rfftfreq(self._span, 1 / rate)
        self._to_filter = self._minimum_phase()
        self._phase, self._source = 0.0, np.zeros((2, self.hop), np.float32)
        self._ringing = np.zeros((channels, self._span), np.float32)

    def _minimum_phase(self) -> Array:
        """The linear map from an envelope to the logarithm of the filter that rings for the least time."""
        points = np.eye(len(self.frequencies))
        cepstra = fft.irfft([np.interp(self._bins, self.frequencies, each / 2) for each in points])
        cepstra[:, 1 : self._span // 2] *= 2
        cepstra[:, self._span // 2 + 1 :] = 0
        return fft.rfft(cepstra).astype(np.complex64)

    def _hann(self, seconds: Array | float) -> Array:
        window = np.cos(np.float32(np.pi) * np.clip(self._offsets / np.float32(seconds), -0.5, 0.5)) ** 2
        return window / np.linalg.norm(window, axis=-1, keepdims=True)

    def pitch(self, frames: Array) -> tuple[Array, Array]:
        """For (frames, channels, 2 `reach`) samples, each frame's pitch in Hz and voicing from 0 to 1."""
        window, hertz = self._hann(_WINDOW), fft.rfftfreq(self._size, 1 / self._rate)
        count = round(_LAG_RATE * self._size / self._rate)
        power = (np.abs(fft.rfft(frames * window, self._size)) ** 2).sum(axis=1)
        band = (hertz > _PITCH_BAND[0]) / (1 + (hertz / _PITCH_BAND[1]) ** 4)
        # The root keeps one strong formant from passing for the pitch.
        alike, of_window = (fft.irfft(each**0.75, count) for each in (power * band, self._power_of(window)))
        lags = np.arange(int(_LAG_RATE / _PITCHES[1]), int(_LAG_RATE / _PITCHES[0]) + 1)
        around = alike[:, lags] / (alike[:, :1] + _FLOOR) / (of_window[lags] / of_window[0])
        before, here, after = around[:, :-2], around[:, 1:-1], around[:, 2:]
        merit = np.where((here > before) & (here >= after), np.minimum(here, 1), 0)
        best = np.arange(len(frames)), (merit - _OCTAVE_COST * np.log2(lags[1:-1])).argmax(axis=1)
        bend = np.minimum(before[best] - 2 * here[best] + after[best], -_FLOOR)
        lag = lags[1:-1][best[1]] + np.clip((before[best] - after[best]) / (2 * bend), -1, 1)
        return count * self._rate / self._size / lag, np.interp(merit[best], _VOICED, (0, 1))

    def _power_of(self, samples: Array) -> Array:
        return np.abs(fft.rfft(samples, self._size)) ** 2

    def envelopes(self, frames: Array, pitch: Array, voicing: Array, read_at: Array) -> Array:
        """(frames, channels, points). Each point is `read_at` a frequency of its own: (frames, points)."""
        spacing = np.where(voicing > 0.5, pitch, _UNVOICED_PITCH)[:, None]
        power = self._power_of(frames * self._hann(_PERIODS / spacing)[:, None])
        total, step = np.cumsum(power, axis=-1, dtype=float), self._rate / self._size
        # A mean over one harmonic's spacing leaves no trace of the pitch; nor may the hollow below the first.
        width = np.maximum(spacing, self.widths)
        lowest = np.where(voicing[:, None] > 0.5, spacing / 2, 0)
        low = np.maximum(np.minimum(read_at - width / 2, self._rate / 2 - width), lowest)

        def up_to(hertz: Array) -> Array:
            place = np.clip(hertz / step - 0.5, 0, total.shape[-1] - 1.001)[:, None]
            below, above = (np.take_along_axis(total, place.astype(int) + each, -1) for each in (0, 1))
            return below + place % 1 * (above - below)

        return np.log(np.maximum((up_to(low + width) - up_to(low)) * (step / width)[:, None], _FLOOR))

    def speak(self, pitch: Array, voicing: Array, envelopes: Array) -> Array:
        """(samples, channels): a hop for each frame, ending at the last frame's centre."""
        hop, count = self.hop, len(pitch)
        source = np.hstack([self._source, [self._pulses(pitch), self._noise.standard_normal(count * hop)]])
        source, self._source = source.astype(np.float32), source[:, -hop:]
        pieces = np.lib.stride_tricks.sliding_window_view(source, 2 * hop, axis=1)[:, ::hop]
        pulses, noise = fft.rfft(pieces * np.hanning(2 * hop + 1)[:-1].astype(np.float32), self._span)
        share = voicing[:, None] * (1 - np.tanh((self._bins - _BREATH[0]) / _BREATH[1])) / 2
        mixed = (np.sqrt(share) * pulses + np.sqrt(1 - share) * noise).astype(np.complex64)
        spoken = fft.irfft(np.exp(envelopes.astype(np.float32) @ self._to_filter) * mixed[:, None])
        wave = np.pad(self._ringing, ((0, 0), (0, count * hop)))
        for number, piece in enumerate(spoken):
            wave[:, number * hop : number * hop + self._span] += piece
        self._ringing = wave[:, count * hop :]
        return wave[:, : count * hop].T

    def _pulses(self, pitch: Array) -> Array:
        """Every harmonic that fits, at the power of white noise: Dirichlet's kernel, less its mean."""
        hertz = np.repeat(pitch, self.hop)
        phase = self._phase + np.cumsum(hertz) * 2 * np.pi / self._rate
        self._phase = phase[-1] % (2 * np.pi)
        turn = (phase / (2 * np.pi) + 0.5) % 1 - 0.5
        terms = 2 * np.floor(self._rate / 2 / hertz) + 1
        return (terms * np.sinc(terms * turn) / np.sinc(turn) - 1) * np.sqrt(hertz / self._rate)
