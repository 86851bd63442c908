"""A data folder's analysis. It goes through an export, so it is what `export` and then `analyse` would give."""

import tempfile
from pathlib import Path

from scoring.errors import InputError
from sungrecall.analysis.analysis import Analysis, analyse
from sungrecall.analysis.columns import DEFAULT_MEASURE
from sungrecall.formats.tabular.records import plain_name
from sungrecall.study.export.folder import export_folder
from sungrecall.study.store.folder import DataFolder


def analyse_folder(
    folder: DataFolder, title: str, *, participant: int | None, measure: str | None, features: str, blocks: str
) -> Analysis:
    """With a `participant`, only of that person's takes. Naming the default `measure` is the same as leaving it."""
    measure = None if plain_name(measure or "") in ("", DEFAULT_MEASURE) else measure
    with tempfile.TemporaryDirectory(prefix="sungrecall-export-") as scratch:
        if not export_folder(folder, Path(scratch), audio=False, participant=participant).rows:
            raise InputError("There are no takes yet.")
        try:
            return analyse(scratch, measure=measure, features=features, blocks=blocks, title=title)
        except InputError as error:
            raise InputError(str(error).replace(str(Path(scratch, "trials.csv")), "trials.csv")) from None
