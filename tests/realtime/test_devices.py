import pytest

from realtime.devices import Device, DeviceError, choose

WINDOWS = [
    Device(0, "Microphone (Realtek)", "MME", 2, 0, 44100, True, False),
    Device(1, "Microphone (USB Audio)", "MME", 1, 0, 44100, False, False),
    Device(2, "Speakers (USB Audio)", "MME", 0, 2, 44100, False, True),
    Device(3, "Microphone (USB Audio)", "Windows WASAPI", 1, 0, 48000, False, False),
]


@pytest.mark.parametrize(
    ("name", "kind", "index"),
    [
        (None, "microphone", 0),
        (None, "speaker", 2),
        ("usb", "microphone", 1),
        (" USB ", "speaker", 2),
        ("Microphone (USB Audio), Windows WASAPI", "microphone", 3),
    ],
)
def test_a_device_is_chosen_by_name_and_host_api(name, kind, index):
    assert choose(WINDOWS, name, kind).index == index


@pytest.mark.parametrize("name", ["Microphone", "Scarlett", "Speakers", ""])
def test_a_name_that_fits_none_or_several_lists_them(name):
    with pytest.raises(DeviceError, match=r"\n  Microphone \(Realtek\), MME\n  Microphone \(USB Audio\), MME"):
        choose(WINDOWS, name, "microphone")


def test_no_default_is_not_replaced_by_a_guess():
    with pytest.raises(DeviceError, match="no default microphone"):
        choose(WINDOWS[1:], None, "microphone")
