"""What the experimenter should hear of before anyone sits down."""

from realtime.audio.devices import DeviceError, list_devices
from sungrecall.live.microphone import Microphone
from sungrecall.study.file.plan import StudyPlan
from sungrecall.study.store.folder import DataFolder


def cautions(folder: DataFolder, plan: StudyPlan, microphone: Microphone) -> list[str]:
    """None of these stops the kiosk, so the experimenter's pages work on any machine. Named devices must be usable."""
    found = [problem] if (problem := folder.room_problem()) else []
    duplex = any(block.plays_while_recording for block in plan.study.blocks)
    try:
        microphone.choose(list_devices(), plays=True, duplex=duplex)
    except DeviceError as error:
        if microphone.device or microphone.output:
            raise
        found.append(str(error))
    found += dict.fromkeys(block.caution for block in plan.study.blocks if block.caution)
    found += ["A metronome goes on while they sing, so it needs headphones."] if _has_metronome(plan) else []
    return [f"Note: {caution}" for caution in found]


def host_cautions(folder: DataFolder, plan: StudyPlan) -> list[str]:
    found = [problem] if (problem := folder.room_problem()) else []
    types = {block.type for block in plan.study.blocks}
    if "sing_along" in types and "round_trip" not in types:
        found.append("Without a round_trip block before it, every sing-along is flagged `timing_unverified`.")
    if ("sing_along" in types or _has_metronome(plan)) and "headphone_check" not in types:
        found.append("Singing along, or to a metronome, needs headphones. A headphone_check block tests for them.")
    return [f"Note: {caution}" for caution in found]


def _has_metronome(plan: StudyPlan) -> bool:
    in_blocks = (each.metronome for block in plan.study.blocks for each in plan.study.settings_in_each_condition(block))
    return any(in_blocks) or any(each.settings.get("metronome") for pool in plan.melodies.values() for each in pool)
