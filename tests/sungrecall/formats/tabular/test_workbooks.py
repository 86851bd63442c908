"""Tables from Excel, and the messages for those of other programs."""

from datetime import datetime

import pytest
from openpyxl import Workbook

from scoring.errors import InputError
from sungrecall.formats.tabular.records import read_records
from sungrecall.formats.targets import read_target

NOTES = [["Onset", "Offset", "Pitch"], [0, 0.5, "C4"], [0.5, 1, None], [1, 1.5, 62]]


def workbook(path, **sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_the_table_is_found_on_its_sheet_and_under_its_title(tmp_path):
    rows = [["Pilot"], [], ["ID", " Recall", "day"], [7, "a.wav", datetime(2025, 3, 4)], [], [True, "#N/A"]]
    path = workbook(tmp_path / "a.xlsx", About=[["Recorded in March"]], Trials=rows)
    assert list(read_records(path, ["recall"])) == [
        (4, {"ID": "7", "recall": "a.wav", "day": "2025-03-04"}),
        (6, {"ID": "True", "recall": "#N/A", "day": ""}),
    ]


def test_notes_in_a_workbook_and_in_unicode_text(tmp_path):
    (tmp_path / "a.txt").write_text("onset\toffset\tpitch\r\n0\t0,5\tC4\r\n0,5\t1\trest\r\n1\t1,5\t62", "utf-16")
    for path in (workbook(tmp_path / "a.xlsx", Notes=NOTES), tmp_path / "a.txt"):
        assert read_target(path).tolist() == [[0, 0.5, 60], [1, 1.5, 62]]


def test_no_sheet_is_passed_over(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Monday=[["recall"], ["a"]], Tuesday=[["recall"], ["b"]])
    with pytest.raises(InputError, match="several sheets: Monday, Tuesday"):
        list(read_records(path, ["recall"]))


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("a.xls", "Excel 2003"),
        ("a.sav", "SPSS"),
        ("a.ods", "Save it as .xlsx"),
        ("a.xlsx", "password"),
        ("a.csv", "binary"),
    ],
)
def test_another_format_is_told_how_to_be_saved(tmp_path, name, advice):
    (tmp_path / name).write_bytes(b"\xd0\xcf\x11\xe0" + bytes(100))
    with pytest.raises(InputError, match=advice):
        list(read_records(tmp_path / name, ["recall"]))
