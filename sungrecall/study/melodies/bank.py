"""The items.csv that `sungrecall analyse` wrote, as melodies with their calibration."""

from dataclasses import fields, replace
from itertools import islice
from pathlib import Path

from scoring.errors import InputError
from sungrecall.analysis.cells import label_in, number_in
from sungrecall.analysis.model.adaptive import ItemParameters
from sungrecall.formats.tabular.records import read_records
from sungrecall.study.melodies.entries import read_one
from sungrecall.study.melodies.melody import StudyMelody
from sungrecall.study.melodies.sources import MOST_MELODIES, check_count, check_melodies
from sungrecall.trial.versions import UNRECORDED

NUMBERS = [field.name for field in fields(ItemParameters) if field.name != "judging"]


def read_bank(path: Path) -> list[StudyMelody]:
    records = read_records(path, ["item", "difficulty"], [*NUMBERS, "melody", "bounded", "judging"])
    rows = list(islice(records, MOST_MELODIES + 1))
    check_count(len(rows))
    melodies: dict[str, StudyMelody] = {}
    for line, cells in rows:
        try:
            melody = _melody(cells, path.parent)
            if melodies.setdefault(melody.name, melody) is not melody:
                raise InputError(f"{melody.name} is listed twice")
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    fitted = [melody.calibration for melody in melodies.values() if melody.calibration]
    if len({(each.trial_sd, each.ability_mean, each.judging) for each in fitted}) > 1:
        raise InputError(f"{path} mixes rows of several analyses, whose scales differ. Analyse their trials together")
    check_melodies(list(melodies.values()))
    return list(melodies.values())


def _melody(cells: dict[str, str], home: Path) -> StudyMelody:
    values = {}
    for name in NUMBERS:
        if (value := number_in(cells.get(name, ""), name)) is None:
            raise InputError(f"there is no {name}. A bank is the items.csv of a pilot that `analyse` could model")
        values[name] = value
    if not number_in(cells.get("bounded", ""), "bounded"):
        raise InputError("an adaptive test needs correctness with its floor and ceiling: analyse without --measure")
    calibration = ItemParameters(**values, judging=label_in(cells.get("judging", UNRECORDED)))
    if min(calibration.trial_sd, calibration.ability_sd) <= 0 or calibration.difficulty_se < 0:
        raise InputError("trial_sd and ability_sd must be above 0, and difficulty_se not below it")
    if not (name := label_in(cells["item"])):
        raise InputError("the item has no name")
    try:
        return replace(read_one(label_in(cells.get("melody", "")) or name, home, name), calibration=calibration)
    except InputError as error:
        raise InputError(f"give the notes or the file of {name} in the column `melody`. {error}") from None
