"""Faults of a browser's own recording, in Chromium."""

import numpy as np
import pytest
import soxr
from playwright.sync_api import expect
from scipy.signal import resample_poly

from tests.sungrecall.server.harness import RATE, voice
from tests.sungrecall.server.host.harness import FROM_MEMORY, quiet
from tests.sungrecall.server.kiosk.driving import press, see

SLOW_START = """
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when) {
  for (const until = performance.now() + 1000; performance.now() < until; );
  start.call(this, when);
};
"""


def test_a_stimulus_that_starts_late_spoils_the_take(singer, hall):
    site = hall('[[blocks]]\ntype = "recall"\nmelodies = ["C4"]', paced=True)
    page = singer(voice("C4"))
    page.add_init_script(SLOW_START)
    page.goto(f"http://127.0.0.1:{site.port}/?id=p")
    press(page, "Start")
    press(page, "Play")
    expect(page.get_by_text("The recording was cut off")).to_be_visible()


def begin_singing(page, site):
    page.goto(f"http://127.0.0.1:{site.port}/?id=p")
    press(page, "Start")
    see(page, "Melody 1 of 1")
    press(page, "Start")
    see(page, "Sing now")


def test_a_reload_during_a_take_is_marked_as_that(singer, hall, exported):
    site, page = hall(FROM_MEMORY, paced=True), singer(voice("C4:20"))
    page.on("dialog", lambda dialog: dialog.accept())
    begin_singing(page, site)
    page.reload()
    expect(page.get_by_text("The page was reloaded")).to_be_visible()
    [(flags,)] = exported("trials", "flags")
    assert "page_reloaded" in flags and "page_hidden" not in flags


OFF_SPEED = """
const Node = AudioWorkletNode;
window.AudioWorkletNode = class extends Node {
  constructor(...given) {
    super(...given);
    let first;
    this.port.addEventListener("message", ({ data }) => (data.clock += %s * (data.clock - (first ??= data.clock))));
  }
};
"""


@pytest.mark.parametrize("share", [0.05, -0.05])
def test_samples_that_do_not_keep_time_get_no_score(singer, hall, exported, share):
    site, page = hall(FROM_MEMORY, paced=True), singer(voice("C4:4 E4:16"))
    page.add_init_script(OFF_SPEED % share)
    begin_singing(page, site)
    expect(page.get_by_text("at the wrong speed")).to_be_visible()
    assert exported("trials", "status", "correctness") == [("spoiled", "")]


CAPTURE_RATE, HOLE = 44100, 441  # of Chromium's fake microphone
CLOSE_HOLES = """async ([samples, rate, chunk]) => {
  const holes = new (await import("/pages/common/sound/holes.js")).HoleCloser(rate, chunk);
  const given = [];
  for (let at = 0; at < samples.length; at += chunk)
    for (const each of holes.push(samples.slice(at, at + chunk), at + chunk >= samples.length)) given.push([...each]);
  return given;
}"""


def captured(melody, after=0.3):
    sung = voice(melody, after=after)
    return soxr.resample(sung + quiet(len(sung) / RATE), RATE, CAPTURE_RATE)


def with_holes(samples, seconds, length=HOLE):
    return np.insert(samples, np.repeat((CAPTURE_RATE * np.asarray(seconds)).astype(int), length), 0)


@pytest.fixture
def close_holes(page, hall):
    page.goto(f"http://127.0.0.1:{hall(FROM_MEMORY).port}/")

    def close(samples, rate=CAPTURE_RATE):
        *whole, last = page.evaluate(CLOSE_HOLES, [samples.tolist(), rate, rate // 10])
        assert {len(chunk) for chunk in whole} == {rate // 10}
        return np.concatenate([*whole, last])

    return close


def in_16_bits(samples):
    return (samples * 2**15).round().astype(int)


def test_holes_in_a_note_are_closed_and_other_silences_stay(close_holes):
    chance, sung = np.random.default_rng(3), in_16_bits(captured("C3:2"))
    for length in (128, HOLE, 3 * HOLE, 4864):
        assert close_holes(with_holes(sung, chance.uniform(0.5, 1.1, 5), length)).tolist() == sung.tolist()
    gated, faint = sung.copy(), (chance.random(len(sung)) < 0.005).astype(int)
    for start in (26_000, 33_000, 40_000):
        gated[start : start + 10 * HOLE] = 0
    for samples in (gated, faint, np.append(sung[:30_000], [0] * HOLE)):
        assert close_holes(samples).tolist() == samples.tolist()


def test_a_hole_that_was_resampled_is_closed_with_its_smeared_edges(close_holes):
    sung, holes = captured("C3:2"), np.random.default_rng(3).uniform(0.5, 1.1, 5)
    resampled = in_16_bits(resample_poly(with_holes(sung, holes), 48000, CAPTURE_RATE))
    left_over = len(close_holes(resampled, 48000)) - len(sung) * 48000 / CAPTURE_RATE
    assert abs(left_over) <= 5 * len(holes)


@pytest.mark.parametrize(("holes", "words"), [(8, "100 out of 100"), (30, "Part of the recording was lost")])
def test_a_busy_browsers_holes_cost_no_marks(fake_capture, hall, holes, words):
    seconds = np.random.default_rng(0).uniform(3.1, 3.7, holes)
    sung = with_holes(captured("C3:2 E3:2", after=3), seconds)
    page = fake_capture(np.append(sung, quiet(20, CAPTURE_RATE)), CAPTURE_RATE)
    begin_singing(page, hall(f"silence = 0.6\n{FROM_MEMORY}", paced=True))
    expect(page.get_by_text(words)).to_be_visible()
