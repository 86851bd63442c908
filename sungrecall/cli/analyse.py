"""`sungrecall analyse`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from sungrecall.messages import tell, without_controls

COLUMNS = "Columns of the table"


def _column(explanation: str) -> Any:
    return typer.Option(metavar="COLUMN", help=explanation, rich_help_panel=COLUMNS)


@dataclass(frozen=True)
class ColumnOptions:
    measure: Annotated[
        str | None, _column("Model this column as it is. The default is correctness, with its floor and ceiling.")
    ] = None
    participant: Annotated[str | None, _column("The default is participant, or else singer.")] = None
    item: Annotated[str | None, _column("What was sung, or `none`. The default is melody, or else target_file.")] = None
    condition: Annotated[str | None, _column("The groups to compare, or `none`. The default is condition.")] = None
    features: Annotated[
        str, typer.Option(metavar="A,B", help="Numbers that may explain the scores.", rich_help_panel=COLUMNS)
    ] = ""


def analyse(
    trials: Annotated[Path, typer.Argument(help="The trials.csv of `batch` or `export`, or any table of trials.")],
    out: Annotated[Path, typer.Option(help="The folder for study.html and the tables.")],
    columns: ColumnOptions,
    blocks: Annotated[
        str, typer.Option(metavar="A,B", help="Blocks to analyse, by name or type. The default is all recall blocks.")
    ] = "",
    order: Annotated[
        str, typer.Option(metavar="A,B", help="The sessions or attempts, earliest first, if their names don't say.")
    ] = "",
    missing: Annotated[
        str, typer.Option(metavar="A,B", help="Codes for a missing value, such as -99, or `none` if there are none.")
    ] = "",
    predict: Annotated[
        Path | None, typer.Option(help="A folder or table of new melodies, whose features predict their difficulty.")
    ] = None,
    reliability: Annotated[float | None, typer.Option(help="Also say how many trials this reliability takes.")] = None,
    title: Annotated[str, typer.Option(help="The page's heading.")] = "Study results",
) -> None:
    """Turn a table of trials into abilities, difficulties and a page to publish."""
    from sungrecall.analysis import analysis

    results = analysis.analyse(
        trials,
        **asdict(columns),
        blocks=blocks,
        order=order,
        missing=missing,
        reliability=reliability,
        predict=predict,
        title=title,
    )
    results.write(out)
    typer.echo(without_controls("\n".join(_summary(results.model))))
    tell("\n".join([*(f"Note: {caution}" for caution in results.model["cautions"]), f"Wrote {out / analysis.PAGE}"]))


def _summary(model: dict[str, Any]) -> list[str]:
    counts = {"Trials": model["trials"], "participants": model["participants"], "melodies": model["items"]}
    lines = ["; ".join(f"{name}: {count:,}" for name, count in counts.items() if count) + "."]
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in model["left_out"].items())
    lines.append(f"Left out: {left_out or 'none'}.")
    if model["problem"]:
        return [*lines, f"{model['problem']} The page shows each singer's progress, and has no model."]
    reachable = [f"{count:,} for {wanted}" for wanted, count in model["trials_needed"].items() if count]
    needed = ", ".join(reachable) or "no number would do"
    lines.append(f"Reliability of {model['measure']}: {model['reliability']:.2f}. Trials needed: {needed}.")
    for row in model["comparisons"]:
        what = f"Gain over {row['factor']}s" if row["kind"] == "gain" else row["factor"].capitalize()
        what += f" (at {row['held_at']})" if row["held_at"] else ""
        interval = f"95% interval {row['low']:+.3g} to {row['high']:+.3g}; adjusted p = {row['p_holm']:.2g}"
        lines.append(f"{what}, {row['level']} minus {row['against']}: {row['estimate']:+.3g} ({interval}).")
    return lines
