import pytest
from hypothesis import given
from hypothesis import strategies as st

from realtime.hearing.trackers import TrackerChoice
from scoring.errors import InputError
from sungrecall.batch.jobs import plan
from sungrecall.batch.manifest import read_manifest
from sungrecall.output import Output
from sungrecall.tables.files import guard, unguard
from sungrecall.tables.trials import TrialRow, write_tables
from tests.studies import batch, table, write_down

CLEAN = "Näme,target,recall\nZoë,C4 D4,a b.wav\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        '"Näme" "target" "recall"\n"7" "Zoë" "C4 D4" "a b.wav"',
        '"Näme","target","recall"\n"1","Zoë","C4 D4","a b.wav"',
        CLEAN.replace("\n", '\n"Your\nname?",b,c\n"{""ImportId"":""QID1""}",,\n', 1),
        CLEAN + "Zoë,,\n",
        CLEAN.replace(",", "\t"),
        "Pilot study: target and recall\n\n" + CLEAN.replace("\n", ",,\n,,,,\n"),
        '"Näme", " Target ", RECALL\nZoë , "C4 D4", a b.wav',
    ],
)
def test_a_manifest_as_people_save_it(tmp_path, text):
    (tmp_path / "m.csv").write_bytes(text.encode())
    rows = read_manifest(tmp_path / "m.csv").rows
    assert [row.cells for row in rows] == [{"Näme": "Zoë", "target_file": "C4 D4", "recall_file": "a b.wav"}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("cp1252"), "older Windows or Mac encoding. In Excel, save it as"),
        (b"PK\3\4\0\0", "a workbook or another zip archive"),
        (b"target,recall\n", "no rows"),
        (b"target,recall,Recall\na,b,c\n", "recall appears twice"),
        (b"target,recall\nC4,D4,a.wav\n", "line 2 has 3 cells"),
        (b'target,recall,note\nlick,a.wav,"unclosed\nlick,b.wav,\n', "line 2.*quote"),
    ],
)
def test_a_bad_manifest_gets_its_cause_named(tmp_path, content, cause):
    (tmp_path / "m.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_manifest(tmp_path / "m.csv")


def test_formulas_stay_text_and_numbers_stay_numbers():
    for text in ("=A1", "+A1", "-2+3", "@SUM(1)", "\t=1", " =1"):
        assert guard(text) == f"'{text}"
    for text in ("-3", "+0.5", "-1e-3", "a=b", ""):
        assert guard(text) == text


@given(st.text("=+-@1.a\t ", max_size=5))
def test_a_guarded_cell_reads_back(text):
    assert unguard(guard(text)) == text


def test_a_prefix_never_takes_another_column_s_name(tmp_path):
    cells = {"row": "a", "flags": "b", "input_flags": "c", "=x": "d"}
    with Output(tmp_path, "batch", lambda path: False) as output:
        write_tables([TrialRow(cells, error="None")], output, dict.fromkeys(cells, ""))
        output.publish()
    [row] = table(tmp_path / "trials.csv")
    assert [row[name] for name in ("input_row", "input_input_flags", "input_flags", "'=x")] == ["a", "b", "c", "d"]


def test_one_id_in_two_encodings_is_one_person_and_in_two_cases_gets_a_warning(tmp_path):
    write_down(tmp_path / "Zoe\u0301.csv")
    labels = ["Zo\u00e9", "Zoe\u0301", "p02", "P02", "p03"]
    rows = "".join(f"{label},five-note,Zo\u00e9.csv\n" for label in labels)
    (tmp_path / "m.csv").write_text(f"participant,target,recall\n{rows}", encoding="utf-8")
    status, messages = batch(tmp_path / "m.csv", "--out", tmp_path / "out", "--jobs", 1)
    people = {row["participant"]: row["trials_used"] for row in table(tmp_path / "out/participants.csv")}
    assert (status, people) == (0, {"Zo\u00e9": "2", "p02": "1", "P02": "1", "p03": "1"})
    assert {row["participant"] for row in table(tmp_path / "out/trials.csv")} == set(people)
    assert messages.count("Warning") == 1 and "'P02' and 'p02' differ only in letter case" in messages


def test_a_manifest_names_a_tracker_as_provenance_does(tmp_path):
    write_down(tmp_path / "a.csv")
    names = ["crepe-tiny", "CREPE-small", "crepe", "pyin", "crepe-huge"]
    (tmp_path / "m.csv").write_text("target,recall,tracker\n" + "".join(f"lick,a.csv,{name}\n" for name in names))
    *jobs, mistake = plan(read_manifest(tmp_path / "m.csv"), {"crepe_size": "full", "crepe_weights": tmp_path})
    sized = [TrackerChoice("crepe", size, tmp_path) for size in ("tiny", "small", "full")]
    assert [job.trial.tracker_choice for job in jobs] == [*sized, TrackerChoice("pyin", "full")]
    assert "no size 'huge'" in mistake


@pytest.mark.parametrize(
    ("column", "cell", "meant"),
    [
        ("must_mach", "key", "must_match"),
        ("Partial", "TRUE", "allow_partial"),
        ("chanel", "2", "channel"),
        ("from-note", "2", "from_note"),
    ],
)
def test_a_column_that_is_nearly_a_setting_and_has_its_values_stops_the_run(tmp_path, column, cell, meant):
    (tmp_path / "m.csv").write_text(f"target,recall,{column}\nlick,a.wav,{cell}")
    with pytest.raises(InputError, match=f"`{column}`, which is no setting. Did you mean `{meant}`"):
        read_manifest(tmp_path / "m.csv")


def test_the_users_own_columns_pass_through_whatever_they_resemble(tmp_path):
    (tmp_path / "m.csv").write_text("target,recall,model,stimulus,delay,started\nlick,a.wav,male,tune 3,long,Monday")
    manifest = read_manifest(tmp_path / "m.csv")
    assert manifest.rows[0].settings() == {}
    assert ["`model`" in remark and "Did you mean `mode`" in remark for remark in manifest.remarks] == [True]
