"""What the experimenter should hear of before anyone sits down."""

from realtime.audio.devices import DeviceError, list_devices
from sungrecall.kiosk.store.folder import DataFolder
from sungrecall.kiosk.study.definition import Study
from sungrecall.live.microphone import Microphone


def cautions(folder: DataFolder, study: Study, microphone: Microphone) -> list[str]:
    """None of these stops the kiosk, so the experimenter's pages work on any machine. Named devices must be usable."""
    found = [problem] if (problem := folder.room_problem()) else []
    duplex = any(block.plays_while_recording for block in study.blocks)
    try:
        microphone.choose(list_devices(), plays=True, duplex=duplex)
    except DeviceError as error:
        if microphone.device or microphone.output:
            raise
        found.append(str(error))
    found += dict.fromkeys(block.caution for block in study.blocks if block.caution)
    return [f"Note: {caution}" for caution in found]
