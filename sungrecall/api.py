"""The functions that `import sungrecall` offers."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from realtime.hearing.transcription import Transcription
from realtime.synth import Timbre
from realtime.synth.stimuli import render
from scoring.errors import InputError
from scoring.measures.matching import NoteScores, note_scores
from scoring.measures.singing import PitchErrors, error_summary, pitch_errors
from scoring.notes import Contour, Measures, Notes, as_notes
from scoring.profile import Profile, Rule
from sungrecall.formats.tabular.in_memory import notes_in
from sungrecall.report.viewable import ViewableResult
from sungrecall.trial.declare import declare
from sungrecall.trial.given import as_given
from sungrecall.trial.hear import Recall, TranscribedTake, checked_rate, hear, hear_samples
from sungrecall.trial.judge import score_trial
from sungrecall.trial.model import read_any_target
from sungrecall.trial.profiles import load_profile
from sungrecall.trial.recorded import LONGEST_STIMULUS
from sungrecall.trial.saved import as_saved, upgraded
from sungrecall.trial.settings import PLAYED, RECORDED, TRANSCRIBED

NotesOrFile = str | Path | ArrayLike
Content = bytes | IO[bytes] | IO[str]
Result = ViewableResult


def score(
    target: NotesOrFile, recall: Recall | Content, profile: str | Path | Profile | None = None, **settings: Any
) -> Result:
    """Score a recall against a target.

    `target` is a note, MIDI or notation file, a recording, a built-in name, inline notes or an (n, 3) matrix of onset,
    offset and MIDI pitch. `recall` is a recording, pitch track or note file, a matrix, or what `transcribe` returned.
    Its recording may also be bytes, a file object or base64, with or without a data URL. A data frame, a dict of
    columns or a list of dicts is read by the names of its columns. A row whose pitch is NaN is a rest.

    docs/reference/settings.md lists the `settings`, such as `transpose=-5`, `must_match="key"` or
    `allow_partial=True`. They and the `profile` overrule what a take was saved with.

    >>> import sungrecall
    >>> sung = [[0.5, 0.9, 48.1], [1.0, 1.4, 50.0], [1.5, 1.9, 51.0], [2.0, 2.4, 53.0]]
    >>> result = sungrecall.score("C4 D4 E4 F4", sung)
    >>> [note["verdict"] for note in result.notes], result.octave_shift
    (['hit', 'hit', 'wrong_pitch', 'hit'], -1)
    """
    with as_given(recall) as sung:
        trial = declare(target, {"profile": profile, **settings}, RECORDED, sung)
        return Result.of(score_trial(trial, sung))


def transcribe(audio: NotesOrFile | Content, rate: int | None = None, **settings: Any) -> Transcription:
    """The notes in a recording or pitch track. `np.asarray` of the result is an (n, 3) note matrix.

    `audio` is a path, a file's content, or samples shaped (frames,) or (frames, channels) with their `rate` in Hz.
    Speech, instruments and noise are left out, and listed in `left_out`. `settings` are those of how a take is heard,
    and `start` and `end`. Give the result to `score` to try many targets or profiles without transcribing again.

    >>> import numpy as np
    >>> import sungrecall
    >>> a_second_of_a3 = 0.3 * np.sin(2 * np.pi * 220 * np.arange(16_000) / 16_000)
    >>> heard = sungrecall.transcribe(np.pad(a_second_of_a3, 8_000), 16_000)
    >>> np.asarray(heard).round(1).tolist()
    [[0.5, 1.5, 57.0]]
    """
    if rate is None:
        with as_given(audio) as sung:
            if not isinstance(sung, str | os.PathLike | Contour):
                checked_rate(rate)
            trial = declare(None, settings, TRANSCRIBED, sung)
            heard = hear(trial, sung)
    elif isinstance(audio, str | os.PathLike | bytes) or hasattr(audio, "read"):
        raise InputError("A file has its own rate. Give `rate` only with samples.")
    else:
        trial = declare(None, settings, TRANSCRIBED)
        heard = hear_samples(trial, audio, rate)
    return TranscribedTake(**vars(heard), saved=upgraded(as_saved(trial)))


def match_notes(target: ArrayLike, recall: ArrayLike, rule: Rule = "one-to-one", **tolerances: float) -> NoteScores:
    """The ±50 ms scores of two raw (n, 3) matrices, in any order and with any polyphony. Nothing is fitted or rounded.

    The tolerances are `onset_tolerance` and `offset_tolerance` (seconds), `offset_ratio` and `pitch_tolerance` (cents).

    >>> import sungrecall
    >>> target = [[0.0, 1.0, 60], [1.0, 2.0, 62]]
    >>> recall = [[0.04, 1.0, 60], [1.08, 2.0, 62]]
    >>> sungrecall.match_notes(target, recall).onset_f
    0.5
    >>> sungrecall.match_notes(target, recall, onset_tolerance=0.1).onset_f
    1.0
    """
    settings = load_profile("standard", matching=rule, **tolerances)
    wanted = as_notes(notes_in(target, "The target"), "target")
    if len(wanted) == 0:
        raise InputError("The target has no notes.")
    return note_scores(wanted, as_notes(notes_in(recall, "The recall"), "recall"), settings)


def melody(source: NotesOrFile, *, columns: str | None = None, track: int | str | None = None) -> Notes:
    """The (n, 3) note matrix of anything that can be a target: a built-in name, typed notes, a file or a matrix.

    The notes of a recording are also printed to standard error, so that a misheard model is not used unseen.

    >>> import sungrecall
    >>> sungrecall.melody("bpm=60 C4 r E4:2").tolist()
    [[0.0, 1.0, 60.0], [2.0, 4.0, 64.0]]
    """
    return read_any_target(source, columns=columns, track=track).notes


def summarise_singer(results: Iterable[Result]) -> Measures:
    """Note and interval accuracy and precision over all of one singer's takes, in cents.

    >>> import sungrecall
    >>> target = sungrecall.melody("five-note")
    >>> takes = [sungrecall.score(target, sungrecall.transpose(target, sharp)) for sharp in (0.1, 0.3)]
    >>> sungrecall.summarise_singer(takes)["note_bias"]
    20.0
    """
    pooled = PitchErrors()
    for result in results:
        pooled.add(pitch_errors(result.target, result.diagnosis.verdicts))
    return error_summary(pooled)


def synthesise(
    melody: NotesOrFile, timbre: Timbre = "piano", rate: int = 48_000, *, transpose: float = 0
) -> NDArray[np.float32]:
    """The samples of a stimulus, in one channel, exactly in tune and at −20 dBFS. `timbre` may also be "doo" or "tone".

    >>> import sungrecall
    >>> sungrecall.synthesise("bpm=60 C4 E4:2", rate=16_000).shape
    (48000,)
    """
    notes = declare(melody, {"timbre": timbre, "transpose": transpose}, PLAYED).as_played
    rate = checked_rate(rate)
    seconds = notes[:, 1].max() - min(notes[0, 0], 0)
    if seconds > LONGEST_STIMULUS:
        raise InputError(f"A stimulus can last {LONGEST_STIMULUS // 60} minutes at most.")
    sound = render(notes, timbre)
    return np.asarray(soxr.resample(sound.samples, sound.rate, rate)[: round(seconds * rate)])
