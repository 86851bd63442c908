import re
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from scoring.errors import InputError
from sungrecall.cli.main import app
from sungrecall.kiosk.plan import BUILT_IN, find_study, read_plan
from sungrecall.kiosk.server import PAGES
from sungrecall.kiosk.study import AnyBlock, Generate, Question, Study
from sungrecall.kiosk.texts import DEFAULT_TEXTS
from sungrecall.live.room import ADVICE
from sungrecall.live.vocal_range import PROBLEMS

RECALL = '[[blocks]]\ntype = "recall"\n'
TUNE = f'{RECALL}melodies = ["C4 D4 E4"]\n'
ASK = '[[blocks]]\ntype = "questions"\n[[blocks.questions]]\nname = "q"\ntext = "?"\n'


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_shipped_study_can_be_copied_and_checked(name, tmp_path):
    (tmp_path / "mine.toml").write_text(CliRunner().invoke(app, ["kiosk", name, "--show"]).stdout, encoding="utf-8")
    checked = CliRunner().invoke(app, ["kiosk", str(tmp_path / "mine.toml"), "--check"])
    assert checked.exit_code == 0
    assert len(checked.stdout.splitlines()) == 1 + len(read_plan(find_study(name)).study.blocks)


def test_the_learning_study_gives_six_attempts_and_later_tests_the_same_melodies():
    plan = read_plan(find_study("learning"))
    assert plan.study.settings_for("feedback", plan.study.blocks_for("feedback", 1)["learning"]).attempts == 6
    for learned, tested in zip(plan.melodies["learning"], plan.melodies["retention"], strict=True):
        assert np.array_equal(learned.notes, tested.notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "blocks: this setting is needed"),
        (f"atempts = 2\n{TUNE}", "atempts: no such setting; did you mean `attempts`"),
        (f"{TUNE}attempts = 0", r"block 1 \(recall\), attempts: .* greater than or equal to 1"),
        (f"{TUNE}attempts = true", "attempts: Input should be a valid integer"),
        (f"{TUNE}idle_seconds = 60", "idle_seconds: this setting does not belong here"),
        (f'{TUNE}feedback = "always"', "feedback: Input should be 'none', 'after' or 'live'"),
        (f"{TUNE}silence = nan", "silence: Input should be a finite number"),
        (f"{TUNE}time_limit = 1", "time_limit: 1 s is too short for C4 D4 E4"),
        (f"{TUNE}trials = 2", "trials: 2 are asked for, but there are only 1"),
        (f'{TUNE}conditions = ["a"]', "block 1, conditions: 'a' is not among"),
        (f"sessions = 1\n{TUNE}sessions = [2]", "block 1, sessions"),
        (f'{TUNE}name = "a"\n{TUNE}name = "a"', "two blocks are called 'a'"),
        (f'{TUNE}folder = "x"', "exactly one of"),
        (f'{TUNE}order = "adaptive"', "needs `trials`"),
        (f'{TUNE}order = "adaptive"\ntrials = 3', "order: .* two or more lengths"),
        (f'profile = "strict"\n{TUNE}', "profile: There is no profile 'strict'"),
        (f'[texts]\nlisten_txt = "x"\n{TUNE}', "texts: there is no text called `listen_txt`; .*`listen_text`"),
        (f'[texts]\nscore_text = "{{points}}"\n{TUNE}', "`score_text` can't fill in {points}; it has {score}"),
        (f'[conditions.a]\ntimbre = "tuba"\n{TUNE}', "conditions, a, timbre"),
        ('[[blocks]]\ntype = "recal"', "block 1: `type` is 'recal', but must be one of .*'recall'"),
        ('[[blocks]]\ntitle = "x"', "block 1: it needs a `type`"),
        (f'{RECALL}melodies = ["C4 X9"]', r"block 1 \(recall\), melodies: .*X9"),
        (f'{RECALL}melodies = ["gone.mid"]', "melodies: .*gone.mid does not exist"),
        (f'{RECALL}folder = "gone"', "folder: .*gone is not a folder"),
        (f"{RECALL}generate = {{ length = 4 }}", "generate, seed: this setting is needed"),
        (f"{RECALL}generate = {{ seed = 1, length = 4, largest_leap = 1 }}", "`largest_leap` must be 2 or more"),
        (f"{RECALL}generate = {{ seed = 1, length = [2, 40], count = 500 }}", "generate: .* 5,000 melodies at most"),
        (f'{ASK}type = "choice"', "questions, item 1: a choice question needs `choices`"),
        (f'{ASK}type = "number"\nmin = 2\nmax = 1', "`min` is above `max`"),
        ("blocks = [", "not valid TOML"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="nested"),
    ],
)
def test_a_fault_is_named(write_study, text, message):
    with pytest.raises(InputError, match=message) as refused:
        read_plan(write_study(text))
    assert "study.toml" in str(refused.value)


def test_a_block_overrules_a_condition_which_overrules_the_study(write_study):
    text = f"""attempts = 2\ntimbre = "doo"\n[texts]\nsing = "Chantez"\nlisten = "Écoutez"
        [conditions.a]\nattempts = 3\nfeedback = "none"\n[conditions.b]
        {TUNE}feedback = "live"\ntexts = {{ sing = "À vous" }}\n{TUNE}"""
    study = read_plan(write_study(text)).study
    first, second = study.blocks
    settings = study.settings_for("a", first)
    assert (settings.attempts, settings.timbre, settings.feedback) == (3, "doo", "live")
    assert settings.texts == {"sing": "À vous", "listen": "Écoutez"}
    assert study.settings_for("a", second).feedback == "none"
    assert study.settings_for("b", second).attempts == 2
    assert study.block_names == ["recall", "recall_2"]


def test_melodies_come_from_a_folder_or_a_table_beside_the_study(write_study, tmp_path):
    (tmp_path / "tunes").mkdir()
    (tmp_path / "tunes/B.CSV").write_text("onset,offset,pitch\n2,2.5,60\n2.5,4,67\n")
    (tmp_path / "tunes/a.csv").write_text("onset,offset,pitch\n0,1,62\n")
    (tmp_path / "tunes/.DS_Store").write_text("x")
    (tmp_path / "list.csv").write_text("\ufeffMy tunes\r\n\r\nName;Melody\r\nup;C4 D4\r\n;tunes/B.CSV\r\n", "utf-8")
    study = write_study(f'{RECALL}folder = "tunes"\n{RECALL}table = "list.csv"\nrhythm = "even"\nnote_seconds = 1')
    folder, table = read_plan(study).melodies.values()
    assert [melody.name for melody in folder + table] == ["a", "B", "up", "B"]
    assert folder[1].notes.tolist() == [[0, 0.5, 60], [0.5, 2, 67]]
    assert table[1].notes.tolist() == [[0, 0.9, 60], [1, 1.9, 67]]


def test_every_text_that_a_page_or_the_engine_asks_for_exists():
    scripts = "".join(path.read_text("utf-8") for path in (PAGES / "participant").glob("*.js"))
    asked = set(re.findall(r'\btext\("(\w+)"', scripts))
    assert len(asked) > 20
    assert {*asked, *ADVICE, *PROBLEMS} <= set(DEFAULT_TEXTS)


def test_the_printed_texts_can_be_pasted_into_a_study(write_study):
    printed = CliRunner().invoke(app, ["kiosk", "--texts"]).stdout
    assert read_plan(write_study(TUNE + printed)).study.texts == DEFAULT_TEXTS


def test_the_manual_names_every_setting_and_its_examples_work(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/studies.md").read_text("utf-8")
    for example in re.findall(r"```toml\n(.*?)```", manual, re.DOTALL):
        (tmp_path / "a.toml").write_text(
            example if example.startswith("title") else f'title = "x"\n{TUNE}{example}', "utf-8"
        )
        assert read_plan(tmp_path / "a.toml").melodies
    names = {name for table in (Study, Question, Generate, *AnyBlock.__args__) for name in table.model_fields}
    assert {name for name in names if f"`{name}`" not in manual} == set()
