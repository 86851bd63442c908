import pytest
import soundfile

from tests.sungrecall.server.harness import RATE, voice
from tests.sungrecall.server.host import webkit

STUDY = """completion_code = "C0DE"\nfeedback = "live"\nsilence = 0.6
[[blocks]]\ntype = "consent"\ntitle = "Consent"\ntext = "t"
[[blocks]]\ntype = "questions"\nquestions = [{ name = "q", type = "choice", text = "Tea?", choices = ["Yes", "No"] }]
[[blocks]]\ntype = "discrimination"\ntrials = 1\nseconds = 0.2\ngap = 0.1
[[blocks]]\ntype = "matching"\nmelodies = ["bpm=160 C4 E4 G4"]"""


@pytest.mark.alone  # a starved WebKit loses samples
@pytest.mark.skipif(not webkit.available(), reason="needs webkit2gtk-driver and xvfb")
def test_a_whole_study_on_safaris_engine(microphone, hall, exported, tmp_path):
    site = hall(STUDY, paced=True)
    soundfile.write(tmp_path / "sung.wav", voice("C4 E4 G4"), RATE)
    microphone.plug_in("headset")
    with webkit.webkit(microphone.env) as page:
        page.goto(f"http://127.0.0.1:{site.port}/?id=p")
        for name in ("Start", "I agree", "Yes", "Start", "Higher", "Play"):
            page.press(name)
        page.see("Sing now")
        microphone.sing(tmp_path / "sung.wav")
        page.see("100 out of 100")
        page.press("Continue")
        page.see("C0DE")
    [take] = exported("trials")
    assert (take["status"], take["correct_notes"]) == ("done", "3") and "AppleWebKit/605" in take["provenance"]
    cents = [float(cents) for (cents,) in exported("target_verdicts", "cents_from_target")]
    assert cents == pytest.approx([0, 0, 0], abs=10)
    assert (exported("answers", "answer"), exported("discrimination", "answer")) == ([("Yes",)], [("higher",)])
