"""Formats that we don't read, named so that nobody is told to mend their columns."""

import re
from pathlib import Path

from scoring.errors import InputError

UNREAD_FORMATS = {
    rb'"trial_type"\s*[:,]|data:audio/\S+;base64,': "may be jsPsych's data, with base64 in it. Give it to `batch`.",
    rb"(?ms)#BPM:.*^[:*FRG] +-?\d+ +\d+ +-?\d+": "is an UltraStar song, which is not read. Convert it to MIDI first.",
    rb"<!DOCTYPE sonic-visualiser>": "is a layer of Tony or Sonic Visualiser in XML. Export that layer as CSV.",
}


UNREAD_TABLES = {
    ".xls": 'a workbook of Excel 2003 or earlier. Save it as "Excel Workbook (.xlsx)"',
    ".xlsb": 'a binary Excel workbook. Save it as "Excel Workbook (.xlsx)"',
    ".ods": "an OpenDocument spreadsheet. Save it as .xlsx or as CSV",
    ".numbers": "a spreadsheet of Apple's Numbers. Export it to Excel or to CSV",
    **dict.fromkeys((".sav", ".zsav"), "an SPSS data file. In SPSS, export it as CSV, in UTF-8"),
    ".dta": "a Stata data file. In Stata, use `export delimited`",
    **dict.fromkeys((".rds", ".rdata", ".rda"), "an R data file. In R, load it and use `write.csv`"),
    **dict.fromkeys((".jasp", ".omv"), "a file of JASP or jamovi. Export its data as CSV"),
    ".psydat": "PsychoPy's own data file. Use the .csv that lies beside it",
    ".parquet": "a Parquet file. Use the same table as CSV",
    ".zip": "a zip archive. Unpack it, and give the table that is in it",
    **dict.fromkeys((".pdf", ".doc", ".docx"), "a document. Copy its table into a spreadsheet, and save that"),
}


def unread_table(path: Path) -> InputError:
    """For a file that is no text that we read."""
    with path.open("rb") as file:
        start = file.read(100)
    if path.suffix.lower() in UNREAD_TABLES:
        what = UNREAD_TABLES[path.suffix.lower()]
    elif start.startswith(b"PK\3\4"):
        what = "a workbook or another zip archive. If it is from Excel, end its name with .xlsx"
    elif b"\0" in start:
        what = "a binary file, and no table. Give a CSV file or an Excel workbook"
    else:
        what = 'text in an older Windows or Mac encoding. In Excel, save it as "CSV UTF-8" or as a workbook'
    return InputError(f"{path} is {what}.")


def refuse_unread_format(path: Path, start: bytes) -> None:
    for signature, cause in UNREAD_FORMATS.items():
        if re.search(signature, start):
            raise InputError(f"{path} {cause}")
