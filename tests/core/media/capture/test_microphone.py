import builtins
import random
from types import SimpleNamespace

import numpy as np
import pytest

from guise.core.domain.errors import InputError
from guise.core.media.capture import microphone as module
from guise.core.media.capture.microphone import list_microphones, open_microphone
from tests.clips import FakeMicrophone

FEED = SimpleNamespace(zero=1000.0)


@pytest.fixture
def device(monkeypatch):
    """Each sample is its own time on the feed's clock. Nothing comes until a test delivers it."""
    fake = FakeMicrophone(monkeypatch, lambda seconds: seconds - FEED.zero)
    fake.start, fake.now = lambda: None, FEED.zero
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: fake.now))
    return fake


def test_microphones_are_listed_once_with_the_systems_first_and_found_by_name(device):
    assert list_microphones() == ["Desk Mic", "Line In"]
    for wanted, index in [(None, 2), ("1", 1), ("desk", 2)]:
        open_microphone(FEED, wanted).close()
        assert (device.device, device.is_open) == (index, False)
    with pytest.raises(InputError, match=r"no microphone \(there are 0: Desk Mic, 1: Line In\)"):
        open_microphone(FEED, "studio")
    device.busy = True
    with pytest.raises(InputError, match="Desk Mic did not start"):
        open_microphone(FEED)


def test_a_system_without_portaudio_is_told_what_to_install(monkeypatch):
    def without(name, *rest, real=builtins.__import__):
        if name == "sounddevice":
            raise OSError("PortAudio library not found")
        return real(name, *rest)

    monkeypatch.setattr(builtins, "__import__", without)
    with pytest.raises(InputError, match="libportaudio2"):
        list_microphones()


@pytest.mark.parametrize("pace", [0.997, 1, 1.003])
def test_sound_stays_in_step_though_its_clock_drifts_and_its_blocks_come_late(device, pace):
    microphone, chance, jumps = open_microphone(FEED), random.Random(0), 0
    for number in range(3000):
        start = FEED.zero + number * 0.02 * pace
        device.now = max(device.now, start + 0.02 + (chance.random() < 0.02) * 0.2)
        device.deliver(start)
        if number % 50 == 49 and number > 50:
            second = number // 50 - 1
            samples = microphone.read(second, second + 1)[:, 0]
            assert np.median(samples) == pytest.approx(second + 0.5, abs=0.07)
            jumps += np.abs(np.diff(samples)).max() > 0.001
    assert jumps <= (0 if pace == 1 else 5) and not microphone.notes


def test_a_microphone_that_stops_or_is_mute_is_told_of(device):
    microphone, device.wave = open_microphone(FEED), np.zeros_like
    device.now += 0.02
    device.deliver(FEED.zero)
    microphone.read(0, 0.01)
    assert "only silence" in microphone.notes[0]
    device.now += 5
    assert len(microphone.read(1, 2)) == device.RATE and "stopped at 1.0 s" in microphone.notes[0]
