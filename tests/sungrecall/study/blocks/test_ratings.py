import pytest

from scoring.errors import InputError
from sungrecall.analysis.kiosk_tables import answers_beside
from sungrecall.study.export.folder import export_folder
from sungrecall.study.file.plan import read_plan
from tests.studies import table

ASK = '[[blocks]]\ntype = "questions"\n'
SCALES = f"""{ASK}rating = {{ max = 7, labels = ["No", "Yes"] }}
questions = [
    {{ name = "a", type = "rating", text = "?", scale = ["ease", "all"] }},
    {{ name = "b", type = "rating", text = "?", scale = ["ease", "all"], reversed = true }},
    {{ name = "c", type = "rating", text = "?", scale = "all", reversed = true, rating = {{ min = 0, max = 3 }} }},
    {{ name = "d", type = "rating", text = "?", scale = "all", optional = true }},
]"""


def test_reversed_items_count_from_the_other_end_and_a_skipped_one_leaves_no_sum(lab, tmp_path):
    kiosk = lab(SCALES)
    person = kiosk.arrive("p")
    assert person.step()["question"]["points"] == [1, 2, 3, 4, 5, 6, 7]
    assert not {"reversed", "scale"} & person.step()["question"].keys()
    assert [person.answer(wrong) for wrong in ("8", "1.5", "", True)] == [{"refusal": "answer_needed"}] * 4
    for answer in ("6", "2", "3", ""):
        person.answer(answer)

    export_folder(kiosk.folder, tmp_path / "out")
    answers = [(row["answer"], row["scored"]) for row in table(tmp_path / "out/answers.csv")]
    assert answers == [("6", "6"), ("2", "6"), ("3", "0"), ("", "")]
    scales = [
        [row[name] for name in ("scale", "sum", "mean", "answered", "items")]
        for row in table(tmp_path / "out/scales.csv")
    ]
    assert scales == [["ease", "12", "6.0", "2", "2"], ["all", "", "4.0", "3", "4"]]


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ('type = "rating", rating = { max = 5, labels = ["a", "b", "c"] }', "for all 5 points"),
        ('type = "rating", rating = { min = 3, max = 3 }', "2 to 11 points"),
        ('type = "rating", max = 7', "rating = "),
        ('type = "number", reversed = true', 'need type = "rating"'),
    ],
)
def test_a_rating_that_makes_no_sense_is_refused(write_study, question, message):
    with pytest.raises(InputError, match=message):
        read_plan(write_study(f'{ASK}questions = [{{ name = "a", text = "?", {question} }}]'))


def test_one_scale_cannot_be_split_between_blocks(write_study):
    blocks = [f'{ASK}questions = [{{ name = "{name}", text = "?", type = "rating", scale = "s" }}]\n' for name in "ab"]
    with pytest.raises(InputError, match="two scales are called 's'"):
        read_plan(write_study("".join(blocks)))


def test_an_analysis_can_take_a_summed_score_as_a_feature(lab, tmp_path):
    kiosk = lab(SCALES)
    person = kiosk.arrive("p")
    for answer in ("6", "2", "3", ""):
        person.answer(answer)
    export_folder(kiosk.folder, tmp_path / "out")
    assert answers_beside(tmp_path / "out/trials.csv", ["Ease", "all", "a"]) == {"a": {"p": "6"}, "ease": {"p": "12"}}
