"""The examples in docstrings, and the files that the docs point to."""

import doctest
import importlib
import inspect
import re
from pathlib import Path

import pytest

import sungrecall
from tests.folders import PROJECT

WITH_EXAMPLES = [
    ".".join(Path(path).relative_to(PROJECT).with_suffix("").parts).removesuffix(".__init__")
    for package in ("scoring", "realtime", "sungrecall")
    for path in sorted((PROJECT / package).rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_give_what_they_show(module):
    failed, tried = doctest.testmod(importlib.import_module(module))
    assert tried and not failed


def test_every_public_function_has_an_example():
    functions = [item for name in sungrecall.__all__ if inspect.isfunction(item := getattr(sungrecall, name))]
    assert [
        item.__name__ for item in functions if f"{item.__name__}(" not in (item.__doc__ or "").partition(">>>")[2]
    ] == []


def test_every_source_file_that_the_docs_name_is_there():
    pages = [PROJECT / "README.md", *(PROJECT / "docs").rglob("*.md")]
    paths = r"\b(?:scoring|realtime|sungrecall|training|benchmarks)/[\w/]*(?:\.(?:py|sql|toml|npz)|/)"
    named = {path for page in pages for path in re.findall(paths, page.read_text(encoding="utf-8"))}
    assert len(named) > 20
    assert {path for path in named if "NAME" not in path and not (PROJECT / path).exists()} == set()


def test_every_link_in_the_docs_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in [*PROJECT.glob("*.md"), *(PROJECT / "docs").rglob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_citation_is_of_this_version():
    assert f"\nversion: {sungrecall.__version__}\n" in (PROJECT / "CITATION.cff").read_text()
