import mido
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.errors import InputError
from sungrecall.formats.targets import read_target

TUNE = [(0, 1, 72), (1, 2, 74), (2, 3, 74), (3, 4, 76)]
BASS = [(0, 2, 48), (2, 4, 43)]
CHORDS = [(start, start + 2, pitch) for start in (0, 2) for pitch in (55, 60, 64)]
HEARD = [[start / 2, end / 2, pitch] for start, end, pitch in TUNE]


def track(beats, name="", channel=0, extra=()):
    events = [(beat, 0, message) for beat, message in extra]
    for start, end, pitch in beats:
        events.append((start, 2, mido.Message("note_on", note=pitch, channel=channel)))
        events.append((end, 1, mido.Message("note_on", note=pitch, channel=channel, velocity=0)))
    messages, now = [mido.MetaMessage("track_name", name=name)], 0
    for beat, _, message in sorted(events, key=lambda event: event[:2]):
        messages.append(message.copy(time=round(480 * beat) - now))
        now = round(480 * beat)
    return mido.MidiTrack(messages)


@pytest.fixture
def read(tmp_path):
    def read(*tracks, division=480, **options):
        mido.MidiFile(tracks=tracks, ticks_per_beat=division).save(tmp_path / "song.mid")
        return read_target(tmp_path / "song.mid", **options).tolist()

    return read


def test_tempo_changes_in_another_track_apply(read):
    conductor = track([], extra=[(1.5, mido.MetaMessage("set_tempo", tempo=1_000_000))])
    assert read(conductor, track(TUNE)) == [[0, 0.5, 72], [0.5, 1.25, 74], [1.25, 2.25, 74], [2.25, 3.25, 76]]


def test_smpte_time(read):
    assert read(track(TUNE), division=-24 * 256 + 40) == HEARD


@pytest.mark.parametrize(
    "tracks",
    [
        [track([(beat, beat + 0.1, 36) for beat in range(4)], channel=9), track(TUNE)],
        [track(CHORDS), track(TUNE)],
        [track(BASS, "Bass"), track(TUNE, "Lead Vocal"), track(BASS, "Backing vocals")],
        [track(TUNE, "Flute"), track(TUNE, "Oboe")],
        [mido.merge_tracks([track(CHORDS), track(TUNE, channel=1), track(BASS, channel=9)])],
        [mido.merge_tracks([track(TUNE[::2], channel=1), track(TUNE[1::2], channel=2)])],
    ],
    ids=["drums", "chords", "named", "doubled", "channels of one track", "a channel a note"],
)
def test_the_melody_is_found(read, tracks):
    assert read(*tracks) == HEARD


def test_legato_overlaps_are_trimmed(read):
    played = [(start, min(4, end + 0.2), pitch) for start, end, pitch in TUNE]
    assert read(track(played)) == HEARD


def test_two_possible_melodies_are_listed_and_can_be_chosen(read):
    tracks = track(BASS, "Cello"), track(TUNE, "Flute")
    with pytest.raises(InputError, match=r"1: Cello \(2 notes, G2 to C3\); 2: Flute \(4 notes.*--track"):
        read(*tracks)
    assert read(*tracks, track=2) == read(*tracks, track="flute") == HEARD
    with pytest.raises(InputError, match="has no track '3'"):
        read(*tracks, track=3)


def test_a_bass_line_under_chords_is_not_taken_for_the_melody(read):
    tracks = track(TUNE + CHORDS), track(BASS)
    with pytest.raises(InputError, match="no single melody"):
        read(*tracks)
    assert read(*tracks, track=1) == HEARD


def test_pitch_bend_is_read_in_the_range_that_the_file_sets(read):
    setup = [(0, mido.Message("control_change", control=c, value=v)) for c, v in ((101, 0), (100, 0), (6, 12))]
    bent = track(TUNE[:1], extra=[*setup, (0, mido.Message("pitchwheel", pitch=1024))])
    assert read(bent) == [[0, 0.5, 73.5]]


def test_drums_alone_are_no_melody(read):
    with pytest.raises(InputError, match="no pitched notes"):
        read(track(TUNE, channel=9))


@given(st.integers(1, 75), st.integers(0, 255))
def test_damage_never_gives_a_traceback(tmp_path_factory, place, byte):
    path = tmp_path_factory.getbasetemp() / "damaged.mid"
    mido.MidiFile(tracks=[track(TUNE, "The tune of it all, named")]).save(path)
    whole = path.read_bytes()
    path.write_bytes(whole[:place])
    with pytest.raises(InputError, match=r"damaged\.mid"):
        read_target(path)
    path.write_bytes(whole[:place] + bytes([byte]) + whole[place + 1 :])
    try:
        assert np.isfinite(read_target(path)).all()
    except InputError as error:
        assert "damaged.mid" in str(error)


def test_the_melody_is_the_part_that_meets_the_words(read):
    words = track(
        [], extra=[(start - 0.05 * bool(start), mido.MetaMessage("lyrics", text="la")) for start, _, _ in TUNE]
    )
    quavers = [(beat / 2, beat / 2 + 0.5, 79) for beat in range(8)]
    assert read(words, track(quavers, channel=1), track(BASS, channel=2), track(TUNE)) == HEARD
