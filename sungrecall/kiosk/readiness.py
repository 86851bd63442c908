"""What the experimenter should hear of before anyone sits down."""

from realtime.audio.devices import DeviceError, list_devices
from sungrecall.kiosk.store.folder import DataFolder
from sungrecall.kiosk.study.plan import StudyPlan
from sungrecall.live.microphone import Microphone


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
    if _has_metronome(plan):
        found.append("A metronome goes on while they sing, so it needs headphones.")
    return [f"Note: {caution}" for caution in found]


def _has_metronome(plan: StudyPlan) -> bool:
    in_blocks = (each.metronome for block in plan.study.blocks for each in plan.study.settings_in_each_condition(block))
    return any(in_blocks) or any(each.settings.get("metronome") for pool in plan.melodies.values() for each in pool)
