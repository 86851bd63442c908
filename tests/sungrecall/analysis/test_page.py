"""From scored takes to the page, in a browser."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import sungrecall
from scoring.judging import JUDGING
from sungrecall.formats.writers import note_file
from tests.studies import batch, write_down
from tests.sungrecall.analysis.trials import crossed, load, save

TUNES = {"rise": "C4 D4 E4 G4 A4 C5 A4 G4", "fall": "A4 G4 E4 D4 C4 E4 D4 C4", "leap": "C4 G4 E4 A4 F4 D4 G4 C4"}
HOSTILE = "=<img src=x onerror=alert(1)>&\"'"
SINGERS = ["ada", "bo", "cy", "di", "ed", "flo", "gus", HOSTILE]


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """All sing the leap's fourth note wrong, and each later singer one more note of every tune. Ada sings narrow."""
    folder, rows = tmp_path_factory.mktemp("study"), []
    for name, tune in TUNES.items():
        (folder / f"{name}.csv").write_bytes(note_file(sungrecall.melody(tune)))
        for place, singer in enumerate(SINGERS):
            sung = sungrecall.melody(tune) + np.array([0, 0, 2])
            sung[:, 2] = 66 + (sung[:, 2] - 66) * (0.96 if singer == "ada" else 1)
            sung[[1, 6][: (place + len(rows) // 8) % 8 // 3], 2] += 2
            sung[3, 2] -= 2 * (name == "leap")
            (folder / f"{len(rows)}.csv").write_bytes(note_file(sung))
            rows.append({"who": singer, "target": f"{name}.csv", "recall": f"{len(rows)}.csv", "transpose": 2})
    rows.append(rows[0] | {"recall": "lost.csv"})
    assert (
        batch(save(rows, folder / "manifest.csv"), "--participant", "Who", "--out", folder / "out", "--jobs", 1)[0] == 1
    )
    return folder / "out"


def test_the_notes_that_go_wrong_and_each_singers_profile(scored):
    analysis = sungrecall.analyse(scored)
    leap = [row for row in analysis.item_notes if row["item"] == "leap.csv"]
    assert [(row["note"], row["pitch"]) for row in leap][:4] == [(1, 60), (2, 67), (3, 64), (4, 69)]
    assert [row["wrong_pitch"] for row in leap] == [0, 5, 0, 8, 0, 0, 2, 0]
    assert max(analysis.items, key=lambda row: row["difficulty"])["item"] == "leap.csv"
    for row in analysis.items:
        assert sungrecall.melody(row["melody"]).tolist() == sungrecall.melody(TUNES[row["item"][:4]]).tolist()
    pooled = {row["participant"].removeprefix("'"): row for row in load(scored / "participants.csv")}
    assert sorted(pooled) == sorted(SINGERS)
    for singer in analysis.singers:
        for name in ("note_bias", "note_precision", "interval_bias", "interval_precision", "interval_stretch"):
            assert singer[name] == float(pooled[singer["participant"]][name])
    compression = {row["participant"]: row["interval_compression"] for row in analysis.singers}
    assert max(compression, key=compression.get) == "ada"


def test_notes_of_another_run_are_not_used(scored, tmp_path):
    rows = load(scored / "trials.csv")
    (tmp_path / "target_verdicts.csv").write_bytes((scored / "target_verdicts.csv").read_bytes())
    assert len(sungrecall.analyse(save(rows[2:], tmp_path / "trials.csv")).singers) == len(SINGERS)
    renumbered = [row | {"row": number} for number, row in enumerate(rows[2:], 1)]
    analysis = sungrecall.analyse(save(renumbered, tmp_path / "trials.csv"))
    assert analysis.singers == analysis.item_notes == [] and "is not of the same run" in analysis.html()


def test_one_name_for_two_melodies_is_two_items(scored):
    rows = [row | {"melody": "tune"} for row in load(scored / "trials.csv")]
    analysis = sungrecall.analyse(rows)
    assert [row["item"] for row in analysis.items] == ["tune", "tune (form 2)", "tune (form 3)"]
    assert "goes by the name tune" in analysis.model["cautions"][0]


def test_a_melody_and_its_retrograde_are_told_apart_but_not_its_transpositions(tmp_path):
    rows = [
        {"melody": "scale", "target": target, "recall": "sung.csv", "transpose": transpose}
        for target, transpose in (("C4 D4 E4", 0), ("C4 D4 E4", -3.5), ("E4 D4 C4", 0))
    ]
    write_down(tmp_path / "sung.csv", "C4 D4 E4")
    batch(save(rows, tmp_path / "manifest.csv"), "--out", tmp_path / "out", "--jobs", 1)
    first, transposed, backwards = (row["target_form"] for row in load(tmp_path / "out/trials.csv"))
    assert first == transposed != backwards


def test_the_methods_say_only_what_was_done(scored):
    def said(trials, **options):
        page = sungrecall.analyse(trials, **options).html()
        return re.search(r'id="methods">(.*?)</p>', page)[1], re.findall(r"<li>(\w+),.*?\(\d{4}\)", page)

    methods, cited = said(scored)
    assert f"scored by sungrecall {sungrecall.__version__} (judging {JUDGING}) under the standard profile" in methods
    assert "Of 25 trials, we left out 1 that could not be scored. That left 24 trials by 8 participants on 3" in methods
    assert "tracker" not in methods and "attempted" not in methods
    assert cited == ["Baayen", "Gilmour", "Minka", "Pfordresher", "Prasad", "Tobin"]

    rows = load(scored / "trials.csv")
    provenance = json.loads(rows[0]["provenance"])
    provenance["settings"]["allow_partial"], provenance["tracker"] = True, "pyin"
    rows[0]["provenance"] = json.dumps(provenance)
    methods, cited = said(rows, measure="opti3", item="none", features="target_range")
    assert "the pYIN pitch tracker" in methods and "In 1 of the takes, only the stretch" in methods
    assert "fixed effect was target_range" in methods and "censored" not in methods
    assert cited == ["Gilmour", "Prasad", "Satterthwaite", "Silas"]


def test_the_page_is_offline_keeps_text_as_text_and_saves_its_figures(scored, chromium_page, tmp_path):
    page, trouble = chromium_page, []
    page.on("dialog", lambda dialog: trouble.append(dialog.message))
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
    page.set_viewport_size({"width": 390, "height": 800})
    sungrecall.analyse(scored, title=HOSTILE).write(tmp_path / "takes")
    page.goto((tmp_path / "takes/study.html").as_uri())
    assert page.locator("h1").inner_text() == HOSTILE and page.locator("img").count() == 0
    assert page.get_by_role("rowheader", name=HOSTILE).count() == 2
    assert load(tmp_path / "takes/abilities.csv")[0]["participant"] == f"'{HOSTILE}"
    with page.expect_download() as download:
        page.locator("#abilities").get_by_role("link", name="Save as SVG").click()
    for saved in (download.value.path(), tmp_path / "takes/figures/abilities.svg"):
        assert "ada" in ElementTree.parse(saved).getroot().itertext()

    learning = [
        row | {"attempt": attempt, "condition": "ab"[int(row["participant"][1:]) % 2] * 40}
        for attempt in (1, 2, 3)
        for row in crossed(people=70, seed=attempt)
    ]
    sungrecall.analyse(learning).write(tmp_path / "learning")
    for folder, figures in (("takes", 4), ("learning", 5)):
        page.goto((tmp_path / folder / "study.html").as_uri())
        assert page.locator("figure:visible").count() == figures
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        clipped = page.evaluate("""() => [...document.querySelectorAll("svg text")].filter((text) => {
            const [inner, outer] = [text, text.ownerSVGElement].map((each) => each.getBoundingClientRect());
            return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.bottom > outer.bottom + 1;
        }).map((text) => text.textContent)""")
        assert clipped == []
    assert trouble == []
