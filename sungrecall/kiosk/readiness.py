"""What the experimenter should hear of before anyone sits down."""

from realtime.devices import DeviceError, choose, list_devices
from realtime.sources import Microphone
from sungrecall.kiosk.folder import DataFolder
from sungrecall.kiosk.study import Study


def cautions(folder: DataFolder, study: Study, microphone: Microphone) -> list[str]:
    """None of these stops the kiosk, so the experimenter's pages work on any machine. A named device must be there."""
    found = [problem] if (problem := folder.room_problem()) else []
    try:
        devices = list_devices()
        choose(devices, microphone.device, "microphone")
        choose(devices, microphone.output, "speaker")
    except DeviceError as error:
        if microphone.device or microphone.output:
            raise
        found.append(str(error))
    if any(block.type == "sing_along" for block in study.blocks):
        found.append("Sing-along needs headphones, and `sungrecall calibrate` run once for these devices.")
    return [f"Note: {caution}" for caution in found]
