import pytest

from realtime.audio.device_choice import choose, choose_duplex
from realtime.audio.devices import Device, DeviceError

WINDOWS = [
    Device(0, "Microphone (Realtek)", "MME", 2, 0, 44100, True, False),
    Device(1, "Microphone (USB Audio)", "MME", 1, 0, 44100, False, False),
    Device(2, "Speakers (USB Audio)", "MME", 0, 2, 44100, False, True),
    Device(3, "Microphone (USB Audio)", "Windows WASAPI", 1, 0, 48000, False, False),
]
STUDIO = [
    Device(0, "Microphone Array (Realtek(R) Au", "MME", 2, 0, 44100, True, False),
    Device(1, "Speakers (High Definition Audio", "MME", 0, 2, 44100, False, True),
    Device(2, "Headphones (USB)", "MME", 0, 2, 44100, False, False),
    Device(3, "Microphone Array (Realtek(R) Audio)", "Windows DirectSound", 2, 0, 44100, False, False),
    Device(4, "Microphone Array (Realtek(R) Audio)", "Windows WASAPI", 2, 0, 48000, False, False),
    Device(5, "Speakers (High Definition Audio Device)", "Windows WASAPI", 0, 2, 48000, False, False),
    Device(6, "Headphones (USB)", "Windows WASAPI", 0, 2, 48000, False, False),
    Device(7, "Scarlett", "ASIO", 2, 2, 48000, False, False),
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


@pytest.mark.parametrize(
    ("microphone", "speaker", "indices"),
    [
        (None, None, [0, 1]),
        ("realtek", "headphones", [0, 2]),
        (STUDIO[4].label, "headphones", [4, 6]),
        (STUDIO[4].label, None, [4, 5]),
        (None, STUDIO[6].label, [4, 6]),
        (STUDIO[4].name, STUDIO[5].name, [0, 1]),  # MME lists both, under shortened names
        ("scarlett", "scarlett", [7, 7]),
    ],
)
def test_one_stream_gets_the_same_two_devices_under_a_host_api_that_has_both(microphone, speaker, indices):
    assert [device.index for device in choose_duplex(STUDIO, microphone, speaker)] == indices


@pytest.mark.parametrize(("microphone", "speaker"), [("Scarlett", None), (STUDIO[4].label, STUDIO[2].label)])
def test_neither_another_device_nor_another_host_api_than_the_one_named_is_used(microphone, speaker):
    with pytest.raises(DeviceError, match="of the same host API"):
        choose_duplex(STUDIO, microphone, speaker)


@pytest.mark.parametrize("host_api", ["MME", "Windows WASAPI"])
def test_two_devices_of_one_name_are_not_taken_for_each_other(host_api):
    second = Device(8, "Speakers (High Definition Audio", host_api, 0, 2, 44100, False, False)
    with pytest.raises(DeviceError, match="of the same host API"):
        choose_duplex([*STUDIO, second], STUDIO[4].label, None)
