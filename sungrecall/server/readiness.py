"""What the experimenter should hear of before anyone sits down."""

from collections.abc import Iterator

from realtime.audio.devices import DeviceError, list_devices
from scoring.errors import InputError
from sungrecall.live.microphone import Microphone
from sungrecall.study.blocks.base.block import BlockSettings
from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.store.folder import DataFolder
from sungrecall.study.store.rescoring import outdated_takes


def cautions(folder: DataFolder, plan: StudyPlan, microphone: Microphone) -> list[str]:
    """None of these stops the kiosk, so the experimenter's pages work on any machine. Named devices must be usable."""
    found = _about_the_folder(folder)
    duplex = any(block.plays_while_recording for block in plan.study.blocks)
    try:
        microphone.choose(list_devices(), plays=True, duplex=duplex)
    except DeviceError as error:
        if microphone.device or microphone.output:
            raise
        found.append(str(error))
    found += dict.fromkeys(block.caution for block in plan.study.blocks if block.caution)
    return [f"Note: {caution}" for caution in found]


def check_hostable(plan: StudyPlan) -> None:
    if any((each.channel or 1) > 1 for each in _every_setting(plan)):
        raise InputError("channel: a browser sends one channel, so a hosted study can't choose another.")


def host_cautions(folder: DataFolder, plan: StudyPlan) -> list[str]:
    found = _about_the_folder(folder)
    types = {block.type for block in plan.study.blocks}
    if "sing_along" in types and "round_trip" not in types:
        found.append("Without a round_trip block before it, every sing-along is flagged `timing_unverified`.")
    return [f"Note: {caution}" for caution in found]


def _about_the_folder(folder: DataFolder) -> list[str]:
    found = [problem] if (problem := folder.room_problem()) else []
    with folder.reading() as db:
        if outdated_takes(db):
            found.append(
                f"Some takes have an earlier release's scores. To renew them: sungrecall rescore {folder.path}"
            )
    return found


def _every_setting(plan: StudyPlan) -> Iterator[BlockSettings]:
    for name, block in zip(plan.study.block_names, plan.study.blocks, strict=True):
        for settings in plan.study.settings_in_each_condition(block):
            yield from [melody.own(settings) for melody in plan.melodies.get(name, [])] or [settings]
