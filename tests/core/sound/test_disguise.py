import tracemalloc

import numpy as np
import pytest
from scipy import signal

from guise.core.sound.disguise import Disguise

RATE = 16_000


def vowel(pitch=120, formants=(700, 1200, 2600), seconds=1.5, rate=RATE):
    wave = np.diff(np.floor(np.arange(int(seconds * rate) + 1) * pitch / rate))
    wave = signal.lfilter([1], [1, -0.9], wave - wave.mean())
    for formant in formants:
        pole = np.exp((-np.pi * 90 + 2j * np.pi * formant) / rate)
        wave = signal.lfilter([1], np.poly([pole, pole.conjugate()]).real, wave)
    return (0.08 * wave / wave.std()).astype(np.float32)


def disguised(wave, secret=1, rate=RATE, portions=1):
    samples = wave.reshape(len(wave), -1)
    disguise = Disguise(secret, rate, samples.shape[1])
    parts = [disguise.push(each) for each in np.array_split(samples, portions)]
    return np.concatenate([*parts, disguise.finish()]).reshape(wave.shape)


def semitones(wave, rate=RATE):
    """The middle pitch, above 100 Hz."""
    frames = wave[rate // 2 :][: rate // 20 * 16].reshape(16, -1)
    alike = np.fft.irfft(np.abs(np.fft.rfft(frames, rate // 5)) ** 2)[:, rate // 400 : rate // 70]
    return 12 * np.log2(rate / 100 / np.median(alike.argmax(axis=1) + rate // 400))


@pytest.mark.parametrize("pitch", [85, 110, 145, 200, 280])
def test_no_secret_leaves_a_speaker_their_pitch(pitch):
    for secret in range(4):
        assert abs(semitones(disguised(vowel(pitch), secret)) - 12 * np.log2(pitch / 100)) > 2


def test_speakers_of_different_pitch_and_timbre_come_out_alike_so_no_shift_undoes_it():
    def tilt(wave):
        hertz, power = signal.welch(wave[-RATE:], RATE)
        return 10 * np.log10(power[(hertz > 2000) & (hertz < 4000)].sum() / power[hertz < 1000].sum())

    first = vowel(104, (600, 1500, 2500, 3500), 6)
    second = signal.lfilter([1, -0.7], [1], vowel(125, (600, 1500, 2500, 3500), 6))
    results = [disguised(each) for each in (first, second)]
    assert abs(semitones(results[0]) - semitones(results[1])) < 0.5
    assert abs(tilt(results[0]) - tilt(results[1])) < 0.6 * abs(tilt(first) - tilt(second))


def test_formants_move_and_each_secret_gives_another_voice():
    def formant(wave):
        hertz, power = signal.welch(wave[: RATE // 4], RATE, nperseg=128, nfft=4096)
        return hertz[power.argmax()]

    wave = vowel(100, (2000,))
    results = [disguised(wave, secret) for secret in range(4)]
    assert all(abs(np.log(formant(each) / 2000)) > 0.04 for each in results)
    assert len({round(formant(each), -1) for each in results}) > 2
    assert len({round(semitones(each), 1) for each in results}) > 2


@pytest.mark.parametrize(("rate", "channels"), [(5000, 1), (8000, 2), (44_100, 6), (192_000, 1)])
def test_timing_loudness_and_channels_are_kept(rate, channels):
    wave = np.zeros((rate, channels), np.float32)
    wave[rate // 4 : rate // 4 + rate // 2, -1] = vowel(formants=(700, 1200), seconds=0.5, rate=rate)
    result = disguised(wave, rate=rate)
    loud = np.flatnonzero(np.abs(result[:, -1]) > 0.05) / rate
    assert (loud[0], loud[-1]) == pytest.approx((0.25, 0.75), abs=0.02)
    assert result[:, -1].std() == pytest.approx(wave[:, -1].std(), rel=0.3)
    assert np.abs(result[:, :-1]).max(initial=0) < 1e-5


def test_channels_in_opposite_phase_are_still_a_voice():
    result = disguised(np.column_stack([vowel(), -vowel()]))
    assert semitones(result[:, 0]) == pytest.approx(semitones(disguised(vowel())), abs=0.2)


@pytest.mark.parametrize("length", [1, 700, 5000])
def test_the_portions_do_not_matter_and_nothing_clips(length):
    wave = np.sign(vowel())[:length]
    whole = disguised(wave)
    assert np.abs(whole).max(initial=0) <= 1
    assert np.array_equal(whole, disguised(wave, portions=13))


def test_memory_does_not_grow_with_length():
    disguise, second = Disguise(1, 8000, 1), vowel(seconds=1, rate=8000)[:, None]
    tracemalloc.start()
    try:
        sizes = [(len(disguise.push(second)), tracemalloc.get_traced_memory()[0])[1] for _ in range(12)]
    finally:
        tracemalloc.stop()
    assert sizes[-1] - sizes[1] < 3 * second.nbytes
