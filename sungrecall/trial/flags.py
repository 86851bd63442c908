"""What each flag on a result means."""

from collections.abc import Iterable
from dataclasses import dataclass

from realtime.hearing.transcription import Transcription


@dataclass(frozen=True)
class Flag:
    meaning: str
    fault: bool = False
    """The equipment spoiled the take, so it is worth repeating."""
    withholds_scores: bool = False


FLAGS = {
    "no_signal": Flag("No signal: check the microphone's permission. There is no score.", True, True),
    "speaker_leak": Flag("An earlier release heard the speaker in the microphone. There is no score.", True, True),
    "drowned": Flag(
        "Music or other voices were too loud for the singer to be made out. There is no score.", True, True
    ),
    "aborted": Flag("The take was cut off, as when the sound device fails. Only what came before was scored.", True),
    "dropout": Flag("Some audio was lost during the take.", True),
    "clipping": Flag("The recording is heavily clipped, which can hide notes. Lower the input level.", True),
    "page_hidden": Flag("The page was hidden or the screen was locked, which cut the take off.", True),
    "page_reloaded": Flag("The page was reloaded or closed, which cut the take off.", True),
    "muted": Flag("The microphone was muted during the take. There is no score.", True, True),
    "wrong_speed": Flag(
        "The browser recorded too fast or too slow, which moves pitches. There is no score.", True, True
    ),
    "browser_processing": Flag(
        "The browser kept echo cancellation, noise suppression or gain control on, which can damage held notes."
    ),
    "timing_unreliable": Flag("Audio was lost, so the timing scores are unreliable."),
    "timing_unverified": Flag(
        "The device's delay was not calibrated, or the file's is unknown, so timing on the true clock is unverified."
    ),
    "encoder_delay_unknown": Flag(
        "The file doesn't state its encoder's delay, so all its times may be out, most often 20 to 70 ms late."
    ),
    "interrupted": Flag("The take was stopped by hand. What was sung until then was scored."),
    "time_limit": Flag("The take reached its time limit, so the singer may have been cut off."),
    "tracker_slow": Flag("The pitch tracker fell behind the singer. The display lagged, but no audio was lost."),
    "doubtful_notes": Flag("Many notes were hard to make out. Listen to the recording before using the scores."),
    "sounds_left_out": Flag("Sounds that were not singing were left out of the notes."),
    "unsure_of_singing": Flag(
        "Some sound could not be told from singing with confidence. Listen to the recording before using the scores."
    ),
    "second_voice": Flag("Another voice runs through the take. Listen to the recording before using the scores."),
    "no_singing": Flag("No singing was found."),
    "only_instrument": Flag("Only an instrument was heard. It may have been the recall, so there is no score."),
    "earlier_hearing": Flag("The recording is gone or changed, so these are the notes that an earlier version heard."),
    "weak_alignment": Flag("The recall is hardly more like the target than chance, so single verdicts mean little."),
    "outside_calibration": Flag(
        "The overall score was calibrated on melodies of a very different length, so treat it as a rough guide."
    ),
}
WORTH_A_LISTEN = ("doubtful_notes", "unsure_of_singing", "second_voice", "time_limit")
"""Cautions after which the scores may not be of what was sung."""

MAY_HIDE_SINGING = ("interrupted", "unsure_of_singing", "only_instrument")
"""With one of these, or a fault, a take with no notes does not show that the singer gave up."""


def explain(flag: str) -> str:
    """Takes saved by a later version may carry flags that this one does not know."""
    return FLAGS[flag].meaning if flag in FLAGS else f"The take is flagged '{flag}'."


def withhold_scores(flags: Iterable[str]) -> bool:
    """Whether one of them is a fault that leaves nothing to score."""
    return any(FLAGS[flag].withholds_scores for flag in flags if flag in FLAGS)


def flags_of(heard: Transcription) -> tuple[str, ...]:
    """With what else must go with its notes, for them to be scored as their recording is."""
    played = not len(heard) and any(stretch.sound == "instrument" for stretch in heard.left_out)
    return (*heard.flags, "only_instrument") if played and not withhold_scores(heard.flags) else heard.flags


def technical_faults(flags: Iterable[str]) -> list[str]:
    return [flag for flag in flags if flag in FLAGS and FLAGS[flag].fault]
