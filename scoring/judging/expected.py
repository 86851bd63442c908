"""When the verdicts expected each target note. It is worked back from them, so its picture can't contradict them."""

import numpy as np

from scoring.judging.diagnosis import Diagnosis
from scoring.notes import MS_PER_SECOND, OFFSET, ONSET, TIMES, Floats, Notes

LEAST_SQUEEZE = 0.1
"""Notes that were skipped share the time that was left for them, but keep this much of their length."""
MOST_STRETCH = 1.25
"""Notes follow a beat that slows by this much. A longer wait is a pause, and leaves a gap."""


def expected_times(target: Notes, diagnosis: Diagnosis) -> Floats:
    """Onsets and offsets on the clock of the tones, shape (n, 2).

    A note that was sung was expected its `timing_ms` earlier. One that was not follows the last that was, at the
    singer's tempo. So a pause is shown once, at the note that was charged with it:

    >>> import sungrecall
    >>> result = sungrecall.score("bpm=60 C4 D4 E4 F4 G4 A4", sungrecall.melody("bpm=60 C4 D4 E4 r:2 F4 G4 A4"))
    >>> expected_times(result.target, result.diagnosis)[:, 0].tolist()
    [0.0, 1.0, 2.0, 3.0, 6.0, 7.0]
    """
    if diagnosis.fit is None:
        return target[:, TIMES]
    pairs, tempo = diagnosis.alignment, 1 if diagnosis.along else diagnosis.fit.tempo_ratio
    late = np.array([diagnosis.verdicts[index].timing_ms or 0 for index in pairs.recall]) / MS_PER_SECOND
    written, expected = target[pairs.target, ONSET], diagnosis.paired[:, ONSET] - late

    gaps = np.diff(written)
    kept_up = np.divide(np.diff(expected), gaps, out=np.full(len(gaps), float(tempo)), where=gaps > 0)
    paces = np.where(kept_up > MOST_STRETCH * tempo, tempo, np.maximum(kept_up, LEAST_SQUEEZE * tempo))
    sung_so_far = np.searchsorted(pairs.target, np.arange(len(target)), side="right")
    anchor = np.maximum(sung_so_far - 1, 0)
    pace = np.concatenate([[tempo], paces, [tempo]])[sung_so_far]
    return np.column_stack([expected[anchor] + pace * (target[:, side] - written[anchor]) for side in (ONSET, OFFSET)])
