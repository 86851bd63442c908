"""When a take ends if there is talk or a piano in it. The engine is scripted, so that each case is exact."""

from dataclasses import dataclass, field

import numpy as np
import pytest

from realtime.hearing.transcription import Heard, LeftOut, SungNote
from sungrecall.cli.terminal.take_view import TakeView
from sungrecall.live.events import SoundLeftOut
from sungrecall.live.take import LiveTake
from sungrecall.trial.trial import Trial
from tests.sungrecall.live.takes import PROFILE, TARGET

RATE, SILENCE = 1000, 2.0
SIGNS = ["withdrawn notes", "pitch"]
"""What the engine may show of a sound before it ends and is named."""


@dataclass
class Script:
    """Stands in for the transcriber, and reports each `Heard` at its time."""

    due: list[tuple[float, Heard]] = field(default_factory=list)
    sung: int = 0
    seconds: float = 0

    def sing(self, start, notes=TARGET):
        for onset, offset, pitch in notes + (start - notes[0, 0]) * np.array([1, 1, 0]):
            for time, final in ((onset + 0.1, False), (offset, True)):
                self.due.append((time, Heard(notes=[SungNote(self.sung, onset, time, pitch, 1, final)])))
            self.sung += 1
        return offset

    def make(self, sound, start, end, sign):
        for time in np.arange(start, end, 0.5):
            if sign == "pitch":
                self.due.append((time, Heard(pitches=[(time, 120)])))
            else:
                self.due.append((time, Heard(notes=[SungNote(self.sung, time - 0.1, time, 47, 1, False)])))
                self.due.append((time + 0.3, Heard(withdrawn=[self.sung])))
        self.due.append((end + 0.4, Heard(left_out=[LeftOut(start, end, sound)])))

    def push(self, piece):
        self.seconds += len(piece) / RATE
        return self.due.pop(0)[1] if self.due and self.due[0][0] <= self.seconds else Heard()


@pytest.fixture
def script(monkeypatch):
    script = Script()
    monkeypatch.setattr("sungrecall.live.listener.Transcriber", lambda *_, **__: script)
    return script


def listen(**conditions):
    """When the take was over, and its events."""
    take, events = LiveTake(Trial(target=TARGET, silence=SILENCE, **conditions), RATE), []
    while not take.is_over and take.seconds < 60:
        events += take.feed(np.full(RATE // 10, 0.01, np.float32))
    return pytest.approx(take.seconds, abs=0.45), events


@pytest.mark.parametrize("sign", SIGNS)
@pytest.mark.parametrize("sound", ["speech", "instrument"])
def test_it_waits_for_someone_who_talks_or_plays_and_then_thinks_and_sings(script, sound, sign):
    script.make(sound, 1, 17, sign)
    last_sung = script.sing(24)
    ended, events = listen()
    assert ended == last_sung + SILENCE
    [told] = (event.to_dict() for event in events if isinstance(event, SoundLeftOut))
    assert told.pop("monotonic") > 0
    assert told == {"event": "left_out", "heard": pytest.approx(17.4, abs=0.05), "start": 1, "end": 17, "sound": sound}


@pytest.mark.parametrize("sign", SIGNS)
def test_it_waits_through_a_remark_in_mid_melody(script, sign):
    paused = script.sing(1, TARGET[:2])
    script.make("speech", paused + 1, paused + 7, sign)
    last_sung = script.sing(paused + 10, TARGET[2:])
    assert listen()[0] == last_sung + SILENCE


@pytest.mark.parametrize("sign", SIGNS)
@pytest.mark.parametrize(("notes", "wait"), [(0, 30), (2, 2 * SILENCE + 10), (4, SILENCE)])
def test_endless_talk_does_not_hold_it_for_ever(script, notes, wait, sign):
    last_sung = script.sing(1, TARGET[:notes]) if notes else 0
    script.make("speech", last_sung + 0.5, 100, sign)
    assert listen()[0] == last_sung + wait


@pytest.mark.parametrize(("sound", "end"), [("speech", 15), ("noise", 10)])
def test_the_time_to_begin_counts_from_the_end_of_talk_but_not_of_a_cough(script, sound, end):
    script.make(sound, 4, 5, "withdrawn notes")
    assert listen()[0] == end


def test_a_sing_along_ends_with_its_music(script):
    script.make("speech", 0.5, 100, "withdrawn notes")
    assert listen(mode="along", latency=0)[0] == TARGET[-1, 1] + 2


def test_the_display_names_what_was_left_out_and_drops_its_notes(script):
    script.make("speech", 1, 2, "withdrawn notes")
    view = TakeView("tune", TARGET, PROFILE, "recall")
    logged = [line for event in listen()[1] if (line := view.update(event))]
    drawn = ["".join(run for run, _ in line) for line in view.draw(80, 24)]
    assert logged[-1] == drawn[-1] == "Left out as not singing: speech at 1.0 to 2.0 s."
    assert "Notes " in drawn
