from dataclasses import replace

import pytest

import sungrecall
from realtime.hearing.transcription import LeftOut
from sungrecall.report.left_out import HOW_TO_KEEP
from sungrecall.report.page import report_html
from sungrecall.trial.flags import explain
from tests.intruders import COUGH, PIANO, TALK, TUNE, only, sung_among


def words(heard):
    return sungrecall.score(TUNE, heard).summary().splitlines()


def test_the_option_is_named_for_an_instrument_and_not_for_a_word_before_singing():
    talk = words(sung_among(TALK, COUGH))
    assert talk[1] == "Left out as not singing: speech at 0.2 to 1.8 s; noise at 6.8 to 7.0 s."
    assert HOW_TO_KEEP not in talk and explain("sounds_left_out") not in talk
    assert words(sung_among(PIANO))[1:3] == ["Left out as not singing: an instrument at 2.0 to 4.0 s.", HOW_TO_KEEP]


def test_a_take_with_no_singer_says_what_was_heard():
    assert words(only(TALK))[1:] == ["No singing was found, only speech at 0.2 to 1.8 s.", HOW_TO_KEEP]
    page = report_html(sungrecall.score(TUNE, only(PIANO)))
    assert "No score" in page and page.count("No singing was found, only an instrument") == 1


def test_many_stretches_are_counted():
    chatter = [LeftOut(second, second + 0.5, "speech") for second in range(4)]
    assert words(sung_among(*chatter))[1] == "Left out as not singing: speech in 4 stretches, 2.0 s in all."


def test_a_leaking_speaker_is_not_taken_for_someone_who_plays():
    assert words(replace(only(PIANO), flags=("speaker_leak",))) == [explain("speaker_leak")]


@pytest.mark.parametrize("flag", ["unsure_of_singing", "second_voice"])
def test_a_doubt_asks_for_a_listen_and_keeps_the_scores(flag):
    result = sungrecall.score(TUNE, replace(sung_among(), flags=(flag,)))
    assert result.passed and "Listen to the recording" in result.summary()


def test_the_roll_shades_and_labels_each_stretch(chromium_page):
    chromium_page.set_content(report_html(sungrecall.score(TUNE, sung_among(TALK, PIANO, COUGH))))
    bands, labels = (chromium_page.locator(f"#roll .{name}") for name in ("left-out", "sound"))
    assert labels.all_text_contents() == ["speech", "instrument", "noise"]
    for band, label in zip(bands.all(), labels.all(), strict=True):
        outer, inner = band.bounding_box(), label.bounding_box()
        assert outer["x"] <= inner["x"] and inner["x"] + inner["width"] <= outer["x"] + outer["width"]
    assert chromium_page.locator(".summary").inner_text().count("speech at 0.2 to 1.8 s") == 1


def test_the_plot_does_too():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    ax = sungrecall.score(TUNE, sung_among(TALK, PIANO)).plot(figure.subplots())
    assert [(text.get_text(), text.get_position()[0]) for text in ax.texts] == [("speech", 1), ("instrument", 3)]
    assert [text.get_text() for text in ax.get_legend().get_texts()].count("left out") == 1
