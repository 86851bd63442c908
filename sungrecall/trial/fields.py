"""The name, unit and meaning of every value in a result. docs/reference/fields.md adds sources and limits."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Field:
    name: str
    unit: str
    meaning: str
    group: str

    @property
    def kind(self) -> Literal["bool", "int", "float", "text"]:
        """The type of a table column that holds it. Any value may also be null."""
        if self.unit == "true/false":
            return "bool"
        if self.unit in ("count", "index", "whole semitones", "octaves"):
            return "int"
        return "text" if self.unit in ("text", "list", "object") else "float"


def _group(group: str, *rows: tuple[str, str, str]) -> dict[str, Field]:
    return {name: Field(name, unit, meaning, group) for name, unit, meaning in rows}


def _matching(prefix: str) -> list[tuple[str, str, str]]:
    clock = ", after the fit" if prefix else ""
    return [
        (f"{prefix}{kind}_{measure}", "0 to 1", f"{meaning.format(what)}{clock}.")
        for kind, what in (("onset", "pitch and onset"), ("offset", "pitch, onset and offset"))
        for measure, meaning in (
            ("precision", "Share of the sung notes that match in {}"),
            ("recall", "Share of the target notes matched in {}"),
            ("f", "Harmonic mean of precision and recall for {}"),
            ("accuracy", "Matches in {} over matches plus unmatched notes"),
        )
    ]


FIELDS = {
    **_group(
        "Assessment",
        ("correctness", "0 to 1", "How much of the melody was sung right. Chance is near 0."),
        ("overall", "0 to 1", "Estimated chance that a conservatory jury passes the take."),
        ("passed", "true/false", "Whether overall reaches the profile's threshold."),
        ("pitch_score", "0 to 1", "Chance that the pitch is good enough. Overall is the three parts multiplied."),
        ("rhythm_score", "0 to 1", "Chance that the rhythm is good enough."),
        ("completeness_score", "0 to 1", "Chance that few enough notes were missed or added."),
    ),
    **_group(
        "Verdicts",
        ("sung_notes", "count", "Notes heard."),
        ("correct_notes", "count", "Target notes sung in tune and in time."),
        ("wrong_notes", "count", "Target notes sung at a wrong pitch."),
        ("near_misses", "count", "Those of the wrong notes that are at most 150 cents off."),
        ("mistimed_notes", "count", "Target notes sung in tune, but early or late."),
        ("missed_notes", "count", "Target notes not sung."),
        ("extra_notes", "count", "Sung notes that stand for no target note."),
        ("attempted", "0 to 1", "Share of the target from the first note attempted to the last."),
        ("renditions", "count", "How often the melody was sung whole. If more than once, the last is judged."),
        ("likeness", "0 to 1", "How far the recall is this melody at all. It multiplies the credit in correctness."),
        ("alignment_strength", "up to 1", "How surely the recall is this melody: 1 for a copy, about 0 for chance."),
    ),
    **_group(
        "Key and tempo",
        ("start_offset", "seconds", "Where the target's time 0 falls on the singer's clock."),
        ("tempo_ratio", "ratio", "Sung time over target time: above 1 is slower."),
        ("octave_shift", "octaves", "The singer's octave less the target's."),
        ("transposition", "whole semitones", "The singer's key less the target's, octaves included."),
        ("tuning_offset", "cents", "How sharp the whole take was within that key."),
        ("drift", "cents", "How far the tuning rose from the first note to the last."),
    ),
    **_group(
        "Singing",
        ("note_bias", "cents", "Mean signed error of the notes, in the singer's octave: sharp is positive."),
        ("note_error", "cents", "Mean absolute error of the notes, in the singer's octave."),
        ("note_precision", "cents", "Standard deviation of the error over repeats of a pitch class: 0 is best."),
        ("within_50_cents", "0 to 1", "Share of the aligned notes within 50 cents, in the singer's octave."),
        ("relative_note_error", "cents", "Mean absolute error of the notes in the singer's own key and tuning."),
        ("relative_within_50_cents", "0 to 1", "Share within 50 cents in the singer's own key and tuning."),
        ("interval_bias", "cents", "Mean signed error of the intervals: landing sharp is positive."),
        ("interval_stretch", "cents", "Mean error in interval size: too wide is positive, too narrow negative."),
        ("interval_error", "cents", "Mean absolute error of the intervals."),
        ("interval_precision", "cents", "Standard deviation of the error over repeats of an interval: 0 is best."),
        ("contour_accuracy", "0 to 1", "Share of the intervals that go up, go down or stay as the target's do."),
        ("rhythm_error", "ms", "Mean absolute error of the times between onsets, after the tempo fit."),
    ),
    **_group(
        "Proficiency",
        ("interval_errors", "count", "Intervals that are over a semitone from the target's."),
        ("contour_errors", "count", "Intervals that go up, go down or stay where the target's don't."),
        ("time_errors", "count", "Notes that are 25% or more longer or shorter than the note before predicts."),
        ("pitch_stability", "cents", "Mean difference between a phrase and its repeat: 0 is best."),
        ("mean_ioi", "seconds", "Mean time from one sung onset to the next."),
        ("temporal_variability", "ratio", "Coefficient of variation of those times, each over the target's."),
    ),
    **_group(
        "Long note",
        ("long_note_error", "cents", "How sharp the held note was, in the singer's octave."),
        ("long_note_duration", "seconds", "How long it was held."),
        ("long_note_steadiness", "cents", "Standard deviation of its pitch, less vibrato and drift: 0 is best."),
        ("long_note_drift", "cents/second", "How fast its pitch rose, once settled."),
        ("long_note_settle_time", "seconds", "Time until it stayed within 50 cents of its own centre."),
        ("vibrato_rate", "Hz", "Vibrato cycles a second."),
        ("vibrato_extent", "cents", "Vibrato's swing either side of the centre."),
    ),
    **_group("±50 ms, as given", *_matching("")),
    **_group("±50 ms, fitted", *_matching("fitted_")),
    **_group(
        "Accuracy",
        ("hits", "count", "Sung notes whose pitch class is anywhere in the target."),
        ("misses", "count", "Distinct target pitch classes never sung."),
        ("false_alarms", "count", "Sung notes whose pitch class is not in the target."),
        ("accuracy", "0 to 1", "Hits over hits, false alarms and misses. Order is ignored."),
        ("precision", "0 to 1", "Hits over hits and false alarms."),
        ("recall", "0 to 1", "Hits over hits and misses."),
        ("f1", "0 to 1", "Harmonic mean of precision and recall."),
        ("accuracy_adjusted", "0 to 1", "Accuracy, lowered for singing too many or too few notes."),
        ("proportion_correct", "0 to 1", "Share of the sung notes whose exact pitch is in the target."),
        ("target_pitches_found", "0 to 1", "Share of the target's distinct pitches that were sung."),
    ),
    **_group(
        "Similarity",
        ("opti3", "0 to 1", "Melodic similarity: a weighted sum of ngrukkon, rhythfuzz and harmcore."),
        ("ngrukkon", "0 to 1", "Similarity of the runs of three intervals."),
        ("rhythfuzz", "0 to 1", "Similarity of the rhythms, in five classes of length. It depends on tempo."),
        ("harmcore", "0 to 1", "Similarity of the implied keys, under transposition."),
        ("pmi", "0 to 1", "Percent melodic identity, as a share: equal pitches in the best alignment."),
    ),
}
"""The single values of a result, in order."""

OTHER_FIELDS = _group(
    "Other",
    ("flags", "list", "Faults and cautions that bear on the scores."),
    ("notes", "list", "The sung notes, each with its verdict."),
    ("missed", "list", "The target notes not sung, counted from 0."),
    ("target_verdicts", "list", "The target notes that were scored, each with its verdict."),
    ("left_out", "list", "The stretches that were not singing, each with its start, end and sound."),
    ("provenance", "object", "How the result was made: version, profile, settings, tracker and hashes."),
)

LEFT_OUT_SECONDS = Field(
    "left_out_seconds", "seconds", "How much speech, instrument and noise was left out of the notes.", "Other"
)
"""What a table has in the place of `left_out`."""

NOTE_FIELDS = _group(
    "Each sung note",
    ("onset", "seconds", "When the note began in the recording."),
    ("offset", "seconds", "When it ended."),
    ("pitch", "MIDI", "Its pitch, fractional: 60 is middle C."),
    ("confidence", "0 to 1", "How sure the transcriber is of it."),
    ("verdict", "text", "hit, wrong_pitch, early, late or extra."),
    ("target_index", "index", "The target note that it stands for, counted from 0."),
    ("cents", "cents", "How sharp it was, in the key that the singer was held to at that note."),
    ("cents_from_target", "cents", "How sharp it was against the target as played, in the singer's octave."),
    ("timing_ms", "ms", "How late it was on the singer's own beat, or in sing-along on the target's."),
    ("certainty", "0 to 1", "How strongly the evidence favours the verdict."),
    ("allowance", "cents", "Added to the pitch tolerance, for a short note and for a key that the notes leave vague."),
    ("credit", "0 to 1", "What it earned towards correctness, by its pitch and timing."),
    ("weight", "0 to 1", "How much it counts in correctness: less if it is shorter than 0.5 s."),
    ("scored", "true/false", "False for a note of a rendition other than the one that is judged."),
)

MELODY_FIELDS = _group(
    "The target",
    ("target_notes", "count", "Notes in the target."),
    ("target_duration", "seconds", "From its first onset to its last offset."),
    ("target_range", "semitones", "From its lowest note to its highest."),
    ("target_mean_interval", "semitones", "Mean size of its intervals."),
    ("target_largest_interval", "semitones", "Size of its largest interval."),
    ("target_key", "text", "The key whose profile fits its pitch classes best."),
    ("target_tonal_clarity", "0 to 1", "The correlation with that key's profile."),
)
