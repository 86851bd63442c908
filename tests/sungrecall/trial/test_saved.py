import pytest

from scoring.errors import InputError
from sungrecall.trial.declare import declare
from sungrecall.trial.settings import RECORDED

VERSION_1 = """{"format_version": 1, "mode": "along", "transpose": -3, "latency": 0.25, "lead_in": 2.4,
"flags": ["dropout"], "device": {"input": "default, ALSA", "rate": 44100, "calibrated": "2026-01-31"}}"""


def beside(tmp_path, text, encoding="utf-8"):
    (tmp_path / "take.json").write_text(text, encoding=encoding)
    (tmp_path / "take.wav").touch()
    return declare(None, {}, RECORDED, tmp_path / "take.wav")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_first_format_is_read_however_an_editor_saved_it(tmp_path, encoding):
    read = beside(tmp_path, VERSION_1, encoding)
    assert (read.mode, read.transpose, read.latency, read.lead_in, read.flags) == ("along", -3, 0.25, 2.4, ("dropout",))


@pytest.mark.parametrize("text", ['{"SamplingFrequency": 44100, "device": "iPhone"}', '[{"trial": 1}]'])
def test_another_programs_file_is_left_alone(tmp_path, text):
    assert beside(tmp_path, text).conditions == declare(None, {}, RECORDED).conditions


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (VERSION_1[:40], "not valid JSON"),
        ('{"mode": "along", "latancy": 1}', "`latancy`. Did you mean `latency`"),
        ('{"chanel": 2}', "Did you mean `channel`"),
        ('{"format_version": 3}', "upgrade sungrecall"),
        ('{"mode": "along", "profile": 3}', "profile: give its name"),
    ],
)
def test_a_damaged_file_is_never_passed_over(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        beside(tmp_path, text)


def test_a_file_of_settings_alone_is_ours(tmp_path):
    assert beside(tmp_path, '{"channel": 2}').channel == 2
