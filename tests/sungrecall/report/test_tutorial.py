import json
import re
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[3]


def test_the_tutorial_s_code_gives_its_tables_and_sheet_music(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text, names = (ROOT / "docs/reference/tutorial.md").read_text(encoding="utf-8"), {}
    for code, following in re.findall(r"```python\n(.*?)```\n\n(.*?\n)\n", text, re.DOTALL):
        exec(code, names)
        assert capsys.readouterr().out == (following if "show(" in code else "")

    published = map(json.loads, next((ROOT / "tests").rglob("examples.jsonl")).read_text().splitlines())
    for (name, (target, recall)), example in zip(names["examples"].items(), published, strict=True):
        np.testing.assert_array_equal([target, recall], [example["target"], example["recall"]])
        for profile in ("standard", "vignette"):
            assert f"| {name} | " + " | ".join(f"{example[profile][m]:.2f}" for m in names["measures"]) in text
        for svg in (tmp_path / f"{name}.svg", ROOT / f"docs/images/tutorial/{name}.svg"):
            assert svg.read_text(encoding="utf-8").count('id="sung-') == len(recall)
