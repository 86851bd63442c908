"""All that a release documented is still offered. A failure is a break for users: mend the code, not the record."""

import json

import pytest

import sungrecall
from tests.released.surface import PARTS
from tests.released.user import SAMPLES, command

NEEDS = ": needs "


@pytest.mark.parametrize("part", PARTS, ids=lambda part: part.__name__)
def test_nothing_is_taken_away_and_nothing_more_is_asked_for(part, tmp_path):
    now = set(part(tmp_path))
    records = list(SAMPLES.glob(f"surface_*/{part.__name__}.txt"))
    assert records
    for record in records:
        then = set(record.read_text("utf-8").splitlines())
        lost = [fact for fact in sorted(then - now) if NEEDS not in fact]
        assert not lost, "No longer true:\n" + "\n".join(lost)

        owners = {fact.partition(": ")[0] for fact in then}
        asked = [fact for fact in sorted(now - then) if NEEDS in fact and fact.partition(": ")[0] in owners]
        assert not asked, "Released programs don't give these:\n" + "\n".join(asked)


def test_the_documented_keywords_are_taken(tmp_path):
    take, tune = SAMPLES / "transcribe_v1/take.flac", "C4 E4 G4"
    sung = {"mode": "recall", "transpose": 2, "latency": 0.1, "must_match": "key", "onset_tolerance": 0.1}
    heard, stretch = {"tracker": "sungrecall", "any_sound": True}, {"start": 0.1, "end": 1.4}
    (target := tmp_path / "target.csv").write_text("0,1,60\n1,2,64\n")
    part = {"from_note": 1, "to_note": 2, "allow_partial": True, "columns": "midi", "track": 1}

    assert sungrecall.score(target, take, "vignette", **sung, **heard, **stretch, **part).correctness < 0.5
    assert len(sungrecall.transcribe(take, **heard, **stretch)) == 3
    assert sungrecall.Take(tune, 16000, "vignette", **sung, **heard, silence=1).finish().provenance["any_sound"]
    assert len(sungrecall.melody(target, columns="midi", track=1)) == 2
    assert len(sungrecall.synthesise(tune, "doo", 8000, transpose=2)) == 1.5 * 8000


@pytest.mark.parametrize(
    ("option", "values"),
    [
        ("--tracker", "swiftf0 crepe pyin"),
        ("--crepe-size", "tiny small medium large full"),
        ("--matching", "one-to-one first-match"),
        ("--profile", "standard vignette musicassessr"),
    ],
)
def test_an_option_takes_the_words_that_its_help_named(option, values):
    arguments = ["score", "C4 Eb4 G4", SAMPLES / "batch_v1/flat.csv", "--json", option]
    for value in values.split():
        assert json.loads(command(*arguments, value))["hits"] == 3
    command(*arguments, "nonsense", status=2)


@pytest.mark.parametrize(
    ("layout", "row"),
    [("midi", "1,3,69"), ("hz", "1,3,440"), ("tony", "1,440,2"), ("sonic-annotator", "1,2,440")],
)
def test_a_layout_of_columns_means_what_it_did(tmp_path, layout, row):
    (tmp_path / "notes.csv").write_text(f"{row}\n")
    assert sungrecall.melody(tmp_path / "notes.csv", columns=layout).tolist() == [[1, 3, 69]]


@pytest.mark.parametrize(
    ("profile", "ngrukkon", "harmcore", "opti3"),
    [("standard", 0.47619, 1, 0.66212), ("vignette", 0.47619, 0.5, 0.54212), ("musicassessr", 0.56, 1, 0.70444)],
)
def test_the_published_measures_mean_what_they_did(profile, ngrukkon, harmcore, opti3):
    released = {
        "onset_f": 0.74074,
        "offset_f": 0.66667,
        "accuracy": 0.92308,
        "precision": 0.92308,
        "recall": 1,
        "f1": 0.96,
        "accuracy_adjusted": 0.91802,
        "proportion_correct": 0.92308,
        "rhythfuzz": 0.78571,
        "pmi": 0.88889,
        "ngrukkon": ngrukkon,
        "harmcore": harmcore,
        "opti3": opti3,
    }
    recall = sungrecall.melody("C4 C4 G4 G4 A4 Bb4 G4:2 F4 E4:2 E4 D4 D4:0.5 C4:2")
    result = sungrecall.score("twinkle", recall, profile)
    assert {name: getattr(result, name) for name in released} == pytest.approx(released, abs=1e-5)
