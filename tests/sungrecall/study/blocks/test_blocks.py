import re
from typing import get_args

from sungrecall.server.app import PAGES
from sungrecall.study.blocks import BLOCK_TYPES
from tests.folders import PROJECT

KIOSK = PROJECT / "sungrecall/study"


def test_each_type_has_a_module_and_a_page_and_none_is_left_unlisted():
    modules = {path.stem for path in (KIOSK / "blocks").glob("[!_]*.py")}
    assert sorted(each.__module__.rpartition(".")[2] for each in BLOCK_TYPES) == sorted(modules)
    assert {each.page for each in BLOCK_TYPES} == {path.stem for path in (PAGES / "participant/blocks").iterdir()}


def test_no_code_outside_the_blocks_asks_which_type_one_is():
    names = "|".join(get_args(each.model_fields["type"].annotation)[0] for each in BLOCK_TYPES)
    classes = "|".join(each.__name__ for each in BLOCK_TYPES)
    switch = re.compile(rf"""type\W* (=|!)==? "({names})"|type in \(|isinstance\(.*\b({classes})\b""")
    sources = [path for path in KIOSK.rglob("*.*") if path.suffix in (".py", ".js") and "blocks" not in path.parts]
    assert len(sources) > 40
    assert [path.name for path in sources if switch.search(path.read_text("utf-8"))] == []
