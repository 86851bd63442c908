"""What `kiosk --check` prints."""

from sungrecall.study.blocks.base.block import either
from sungrecall.study.blocks.base.sung import outline_recordings
from sungrecall.study.file.plan import StudyPlan


def outline(plan: StudyPlan) -> list[str]:
    """The study as it was understood, a line to a block. A setting that was typed under the wrong block shows here."""
    study = plan.study
    verdict = "it can run, but see the warnings below" if plan.warnings else "no faults found"
    lines, after_range = [f"{study.title}: {verdict}."], False
    for number, (name, block) in enumerate(zip(study.block_names, study.blocks, strict=True), 1):
        after_range |= block.finds_range
        details: list[str] = [] if name == block.type else [block.type]
        details += block.outline(plan.melodies.get(name, []), study.settings_in_each_condition(block), after_range)
        if block.conditions:
            details.append(f"only in condition {either(block.conditions)}")
        if block.sessions:
            details.append(f"only in session {either(block.sessions)}")
        lines.append(f"{number:3}. {name:18} {', '.join(details)}".rstrip())
        lines += [f"{'':7}{line}" for line in outline_recordings(plan.melodies.get(name, []))]
    return [*lines, *plan.warnings]
