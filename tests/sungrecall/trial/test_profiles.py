import pytest

from sungrecall import InputError, Profile, load_profile, score
from tests.scoring.melodies import TUNE, sung


def test_a_file_changes_only_what_it_lists(tmp_path):
    path = tmp_path / "lab.toml"
    path.write_text('extends = "vignette"\r\nonset_tolerance = 0.1\r\n', encoding="utf-8-sig")
    assert load_profile(path) == load_profile("Vignette", name="lab.toml", onset_tolerance=0.1)
    result = score(TUNE, sung(TUNE, 0.08), str(path))
    assert (result.onset_f, result.provenance["settings"]["onset_tolerance"]) == (1, 0.1)


def test_a_profile_can_be_stored():
    assert Profile.model_validate_json(load_profile().model_dump_json()) == load_profile()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pass_treshold = 0.4", "no setting called pass_treshold. Did you mean `pass_threshold`"),
        ("onset_tolerance = 50", "onset_tolerance: Input should be less"),
        ("pitch_tolerance = 0.5", "pitch_tolerance: Input should be greater"),
        ("onset_tolerance = nan", "onset_tolerance"),
        ("onset_tolerance = 0,05", "not valid TOML"),
        ('matching = "best"', "'one-to-one' or 'first-match'"),
        ('extends = "lab"', "extends must be one of"),
        ("format_version = 2", "format_version"),
        ("[calibration]\ntakes = 3", "calibration.source"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("", "is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_names_the_setting(tmp_path, text, message):
    (tmp_path / "lab.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_profile(tmp_path / "lab.toml")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="standard, vignette, musicassessr"):
        load_profile("strict")
