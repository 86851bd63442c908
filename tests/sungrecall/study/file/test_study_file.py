import re

import numpy as np
import pytest
from typer.testing import CliRunner

from scoring.errors import InputError
from sungrecall.cli.main import app
from sungrecall.live.room_check import ADVICE
from sungrecall.live.vocal_range import PROBLEMS
from sungrecall.server.app import PAGES
from sungrecall.study.blocks import BLOCK_TYPES
from sungrecall.study.blocks.questions import Question, Rating
from sungrecall.study.file.definition import Study
from sungrecall.study.file.outline import outline
from sungrecall.study.file.plan import BUILT_IN, find_study, read_plan
from sungrecall.study.melodies.entries import Entry
from sungrecall.study.melodies.generated import Generate
from sungrecall.study.texts import DEFAULT_TEXTS, with_defaults
from tests.folders import PROJECT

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
        (f"atempts = 2\n{TUNE}", "atempts: no such setting. Did you mean `attempts`"),
        (f"{TUNE}attempts = 0", r"block 1 \(recall\), attempts: .* greater than or equal to 1"),
        (f"{TUNE}attempts = true", "attempts: should be a valid integer, not true"),
        (f'{TUNE}attempts = "2"', 'attempts: should be a valid integer, without quotes, not "2"'),
        (f"{TUNE}idle_seconds = 60", "idle_seconds: this setting does not belong here. .* at the top"),
        (f"[texts]\nattempts = 2\n{TUNE}", "attempts: this is not a text. .* at the top"),
        ('[blocks]\ntype = "range"', r"begin each with \[\[blocks\]\]"),
        (f'{TUNE}feedback = "always"', "feedback: should be 'none', 'after' or 'live', not .always"),
        (f"{TUNE}silence = nan", "silence: should be a finite number"),
        (f"{TUNE}time_limit = 1", "time_limit: 1 s is too short for C4 D4 E4"),
        (f"{TUNE}trials = 2", "trials: 2 are asked for, but there are only 1"),
        (f'{TUNE}conditions = ["a"]', "block 1, conditions: 'a' is not among"),
        (f"sessions = 1\n{TUNE}sessions = [2]", "block 1, sessions"),
        (f'{TUNE}name = "a"\n{TUNE}name = "a"', "two blocks are called 'a'"),
        (f'{TUNE}folder = "x"', "exactly one of"),
        (f'{TUNE}order = "adaptive"', "needs `trials`"),
        (f'{TUNE}order = "adaptive"\ntrials = 3', "order: .* two or more lengths"),
        (f'profile = "strict"\n{TUNE}', "profile: There is no profile 'strict'"),
        (f'[texts]\nlisten_txt = "x"\n{TUNE}', "texts: there is no text called `listen_txt`. .*`listen_text`"),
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
        (f'{ASK}type = "choice"\nchoices = ["a", "a"]', "two choices are called 'a'"),
        ('time_limit = 2\n[[blocks]]\ntype = "long_notes"', "time_limit: 2 s is too short for each note"),
        (f'{RECALL}generate = {{ seed = 1, length = "4-8" }}', r"length: .*\[shortest, longest\]"),
        (rf'{RECALL}folder = "tunes\new"', r'folder: write the path "tunes\\new" with /'),
        (rf'{RECALL}folder = "C:\Users"', "line 4.*\n.*Users.\n  Write a path with /"),
        (f"timbre = “doo”\n{TUNE}", "timbre = “doo”\n  Use straight quotes"),
        (f"timbre = doo\n{TUNE}", 'timbre = doo\n  Put text in "quotes"'),
        (f"\u00a0attempts = 2\n{TUNE}", "no-break space"),
        (f"{TUNE}fit_range = False", "fit_range = False\n  Write true or false in small letters"),
        (f"silence = 1,5\n{TUNE}", "decimals with a point"),
        (f'{TUNE}name = "one\ntwo"', "Text of several lines goes between"),
        (f"{RECALL}generate = {{ seed = 1,\nlength = 4 }}", "must be on one line"),
        (f"attempts = 1\nattempts = 2\n{TUNE}", "attempts = 2\n  This is set twice"),
        (f"{TUNE}sessions = 2", r"sessions: list the sessions that have this block, such as \[2\]"),
        ("blocks = [", "not valid TOML"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="nested"),
    ],
)
def test_a_fault_is_named(write_study, text, message):
    with pytest.raises(InputError, match=message) as refused:
        read_plan(write_study(text))
    assert "study.toml" in str(refused.value)


def test_one_value_stands_for_a_list_and_a_number_for_a_name(write_study):
    text = f'conditions = [1, 2]\n{RECALL}melodies = "lick"\nconditions = 2\n'
    study = read_plan(write_study(f'{text}{ASK}type = "choice"\nchoices = [1, 2.5]')).study
    recall, asked = study.blocks
    assert (list(study.conditions), recall.conditions) == (["1", "2"], ["2"])
    assert ([each.melody for each in recall.melodies], asked.questions[0].choices) == (["lick"], ["1", "2.5"])


def test_the_check_shows_which_block_a_setting_fell_into(write_study):
    text = f"""[conditions.a]\nfeedback = "none"\n[conditions.b]
        {TUNE}[[blocks]]\ntype = "range"\n{TUNE}conditions = ["b"]\nattempts = 3"""
    assert [" ".join(line.split()) for line in outline(read_plan(write_study(text)))[1:]] == [
        "1. recall trials: 1, notes: 3, not transposed, attempts: 1, feedback: none or after",
        "2. range",
        "3. recall_2 recall, trials: 1, notes: 3, attempts: 3, feedback: after, only in condition b",
    ]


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
    (tmp_path / "list.csv").write_text("\ufeffMy tunes\r\n\r\nName;Melody\r\nup;C4 D4\r\n;tunes\\B.CSV\r\n", "utf-8")
    study = write_study(f'{RECALL}folder = "tunes"\n{RECALL}table = "list.csv"\nrhythm = "even"\nnote_seconds = 1')
    folder, table = read_plan(study).melodies.values()
    assert [melody.name for melody in folder + table] == ["a", "B", "up", "B"]
    assert folder[1].notes.tolist() == [[0, 0.5, 60], [0.5, 2, 67]]
    assert table[1].notes.tolist() == [[0, 0.9, 60], [1, 1.9, 67]]
    (tmp_path / "list.csv").write_text("name,melody\nup,C4 D4\nup,C4 E4\n")
    with pytest.raises(InputError, match="two melodies are called 'up'"):
        read_plan(study)


@pytest.mark.parametrize(
    ("header", "warned"),
    [
        ("Melody,Name", []),
        ("melody,delay", []),
        ("melody,dealy", ["`dealy` of list.csv is ignored. Did you mean `delay`?"]),
        (
            "melody,timbre",
            ["`timbre` of list.csv is ignored, as none of its values is a `timbre` that a study can have."],
        ),
        ("melody,nme", ["`nme` of list.csv is ignored. Did you mean `name`?"]),
        ("melody,name,names", ["`names` of list.csv is ignored."]),
    ],
)
def test_the_check_names_the_columns_of_a_table_that_are_ignored(write_study, tmp_path, header, warned):
    (tmp_path / "list.csv").write_text(f"{header}\nC4 D4,2\n")
    checked = CliRunner().invoke(app, ["kiosk", str(write_study(f'{TUNE}{RECALL}table = "list.csv"')), "--check"])
    assert checked.exit_code == 0
    assert checked.stdout.splitlines()[3:] == [f"Warning: block 2 (recall), table: the column {end}" for end in warned]
    assert ("no faults found" in checked.stdout) == (not warned)


def test_a_study_with_ignored_columns_starts_and_names_them(write_study, tmp_path, monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: print("serving"))
    (tmp_path / "list.csv").write_text("melody,delay,gain\nC4 D4,long,-6\n")
    study = write_study(f'{RECALL}table = "list.csv"')
    options = ["--data", str(tmp_path / "data"), "--port", "0", "--no-browser"]
    started = CliRunner().invoke(app, ["kiosk", str(study), *options])
    assert re.findall(r"the column `(\w+)` of list.csv is ignored", started.output) == ["delay", "gain"]
    assert (started.exit_code, "serving" in started.output) == (0, True)


@pytest.mark.parametrize(
    "measure", ["accuracy", "f1", "recall", "proportion_correct", "correctness", "overall", "opti3"]
)
def test_the_check_and_the_start_warn_of_a_success_rule_that_ignores_order(write_study, tmp_path, monkeypatch, measure):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    study = write_study(f"""{RECALL}melodies = ["C4 D4", "C4 D4 E4"]\norder = "adaptive"\ntrials = 2
        success = {{ measure = "{measure}", at_least = 0.9 }}""")
    warning = f"Warning: block 1 (recall), success: `{measure}` ignores the order of the notes"
    for options in (["--check"], ["--data", str(tmp_path / "data"), "--port", "0", "--no-browser"]):
        ran = CliRunner().invoke(app, ["kiosk", str(study), *options])
        assert (ran.exit_code, warning in ran.output) == (0, measure not in ("correctness", "overall", "opti3"))


def test_the_check_names_the_feedback_that_a_translation_lacks(write_study):
    texts = '[texts]\nscore = "{hits} von {notes}"\nscore_near = ""\n'
    [warning] = read_plan(write_study(texts + TUNE)).warnings
    assert "`score` is replaced but not `score_mistimed`, `score_added`" in warning
    assert not read_plan(write_study(f'feedback = "none"\n{texts}{TUNE}')).warnings


def test_every_text_that_a_page_or_the_engine_asks_for_exists():
    scripts = "".join(path.read_text("utf-8") for path in (PAGES / "participant").rglob("*.js"))
    asked = set(re.findall(r'\btext\("(\w+)"', scripts))
    asked |= set(re.findall(r'(?:introduction|success): "(\w+)"', scripts))
    assert len(asked) > 20
    assert {*asked, *ADVICE, *PROBLEMS} <= set(DEFAULT_TEXTS)


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_printed_texts_can_be_pasted_into_each_shipped_study(name, tmp_path):
    printed = (CliRunner().invoke(app, ["kiosk", *words]).stdout for words in ([name, "--show"], ["--texts"]))
    (tmp_path / "mine.toml").write_text("".join(printed), "utf-8")
    plan = read_plan(tmp_path / "mine.toml")
    assert (plan.study.texts, plan.warnings) == (DEFAULT_TEXTS, ())


def test_a_study_with_texts_of_its_own_gets_them_back_in_the_printed_table(write_study):
    own = '[texts]\nsing = """Chantez\n"ici" \\\\1"""\n'
    printed = CliRunner().invoke(app, ["kiosk", str(write_study(TUNE + own)), "--texts"]).stdout
    assert read_plan(write_study(TUNE + printed)).study.texts == DEFAULT_TEXTS | {"sing": 'Chantez\n"ici" \\1'}
    with pytest.raises(InputError, match=r"A study has one \[texts\] table"):
        read_plan(write_study(TUNE + own + printed))


def test_the_advice_on_a_second_table_of_texts_mends_the_study_and_keeps_its_own(write_study):
    own = 'score_text = ""  # hides the number'
    path = write_study(f"[texts]\n{own}\n{TUNE}{CliRunner().invoke(app, ['kiosk', '--texts']).stdout}")
    with pytest.raises(InputError) as refusal:
        read_plan(path)
    advice = re.search(r"texts at line (\d+) already. Move .* table at line (\d+)", str(refusal.value))
    first, second = (int(number) - 1 for number in advice.groups())
    lines = path.read_text("utf-8").split("\n")
    assert lines[first] == lines[second] == "[texts]"
    pasted = [lines[first + 1] if line.startswith("score_text =") else line for line in lines[second:]]
    path.write_text("\n".join([*lines[:first], *lines[first + 2 : second], *pasted]), "utf-8")
    assert read_plan(path).study.texts == DEFAULT_TEXTS | {"score_text": ""}


def test_a_translation_that_lacks_the_way_out_is_warned_of(write_study):
    plan = read_plan(write_study(f'{TUNE}[texts]\ncontinue = "Weiter"\nstop = "Halt"\nid_prompt = "Ihre ID?"'))
    [warning] = plan.warnings
    assert "`continue` is replaced but not `whose_turn`, `stop_question`" in warning
    assert with_defaults(plan.study.texts)["id_needed"] == "Ihre ID?"


def test_the_manual_names_every_setting_and_its_examples_work(tmp_path):
    manual = "".join(
        (PROJECT / f"docs/reference/{page}.md").read_text("utf-8") for page in ("studies", "designs", "settings")
    )
    for example in re.findall(r"```toml\n(.*?)```", manual, re.DOTALL):
        (tmp_path / "a.toml").write_text(
            example if example.startswith("title") else f'title = "x"\n{TUNE}{example}', "utf-8"
        )
        assert read_plan(tmp_path / "a.toml").melodies
    names = {name for table in (Study, Question, Rating, Entry, Generate, *BLOCK_TYPES) for name in table.model_fields}
    assert {name for name in names if f"`{name}`" not in manual} == set()
