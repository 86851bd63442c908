"""Humdrum kern. A line's spaces stand for tabs, and a slash for a line end."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.errors import InputError
from sungrecall.formats.targets import read_melody


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(text, **options):
        path = tmp_path_factory.getbasetemp() / "song.krn"
        path.write_bytes(text.replace(" / ", "\n").replace(" ", "\t").replace("~", " ").encode("latin-1"))
        return read_melody(path, **options)

    return read


def test_a_folk_song_as_the_essen_collection_has_it(read):
    song = "!!!OTL:~Müller / **kern / *ICvox / *Ivox / *M3/4 / *k[f#] / *G: / {8d / =1 / 4.g / 8f# / [4b- / =2"
    notes, notation = read(f"{song} / 4b-] / 12cc / 12G / 12r / 8qa / 4an}} / == / *- / !!!AGN:~Ballade")
    assert notes[:, 2].tolist() == [62, 67, 66, 70, 72, 55, 69]
    assert notes[:, 0] == pytest.approx([0, 0.25, 1, 1.25, 2.25, 2.25 + 1 / 6, 2.75])
    assert [measure.number for measure in notation.measures] == ["0", "1", "2"]
    assert notation.measures[1].signs.sharps == 1


@pytest.mark.parametrize(
    ("text", "pitches", "end"),
    [
        ("**kern / *MM60 / 0c / 3%2d / *-", [60, 62], 8 + 8 / 3),
        ("**kern / 4c / =1!|: / 4d / =2:|! / 4e / *-", [60, 62, 62, 64], 2),
        ("**kern / *>[A,B,A] / *>norep[A,B] / *>A / 4c / =:|! / *>B / 4d / == / *-", [60, 62, 60], 1.5),
        ("**kern / 4c / !LO:TX:a:t=Fine / =2 / 4d / !!LO:TX:t=D.C. / == / *-", [60, 62, 60], 1.5),
        ("**kern **kern **text / 2C 4c la / . 4d la / =2 =2 =2 / 4G 4e la / *- *- *-", [60, 62, 64], 1.5),
    ],
)
def test_what_is_followed(read, text, pitches, end):
    notes, _ = read(text)
    assert (notes[:, 2].tolist(), notes[-1, 1]) == (pitches, pytest.approx(end))


def test_a_split_spine_is_a_second_voice(read):
    with pytest.warns(UserWarning, match="1 note of a second voice"):
        notes, _ = read("**kern / 4c / *^ / 4d 4g / *v *v / 4e / *-")
    assert notes[:, 2].tolist() == [60, 62, 64]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("**kern / 4c / 4d", "truncated"),
        ("**kern / c / *-", "line 2: 'c' can't be read"),
        ("**kern / 4c 4d / *-", "line 2"),
        ("**kern / 4c / *- / **kern / 4d / *-", "a second piece"),
        ("**kern **kern / 4c 4e / *- *-", "no single melody"),
        ("**kern / *>[A,B] / *>A / 4c / *-", "no section 'B'"),
        ("**mens / Sc / *-", "should begin the music"),
    ],
)
def test_what_is_not_followed_is_named(read, text, cause):
    with pytest.raises(InputError, match=rf"song\.krn.*{cause}"):
        read(text)


@pytest.mark.filterwarnings("ignore:The melody")
@given(
    st.lists(
        st.sampled_from(
            [
                "4c",
                "8.BB-",
                "[2d",
                "2d]",
                "4r",
                "0e",
                "4c~4e",
                ".",
                "=:|!|:",
                "*^",
                "*v",
                "*>A",
                "*>[A,A]",
                "*MM0",
                "1%0c",
            ]
        )
    )
)
def test_any_tokens_give_notes_or_a_message(read, tokens):
    try:
        notes, _ = read(" / ".join(["**kern", *tokens, "*-"]))
    except InputError as error:
        assert "song.krn" in str(error)
    else:
        assert (notes[:, 1] > notes[:, 0]).all()
