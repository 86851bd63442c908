"""How far a synthesizer sounds from the keys that are pressed: pitch bend, channel tuning and master tuning."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field

CENTRE = 8192
"""Of a 14-bit value."""
COARSE_CENTRE = 64
DATA_HIGH, DATA_LOW, INCREMENT, DECREMENT, NRPN_LOW, NRPN_HIGH, RPN_LOW, RPN_HIGH = 6, 38, 96, 97, 98, 99, 100, 101
RESET_CONTROLLERS = 121
BEND_RANGE, FINE, COARSE, TUNING_PROGRAM, TUNING_BANK, MPE_ZONE = (0, 0), (0, 1), (0, 2), (0, 3), (0, 4), (0, 6)
NO_PARAMETER = (127, 127)
ALL_CHANNELS = -1

# SysEx messages, in hex. The second byte is the device's number.
RESET = re.compile(r"7e..090[13]|41..4212(40|00)007f|43..4c00007[ef]")  # General MIDI 1 and 2, GS, XG
MASTER_FINE, MASTER_COARSE = re.compile(r"7f..0403....$"), re.compile(r"7f..0404....$")
TUNING_STANDARD = re.compile(r"7[ef]..080[124-9]")  # 0 and 3 only request a table
EQUAL_TEMPERAMENT = re.compile(r"7[ef]..08(08.{6}(40){12}|09.{6}(4000){12})$")
GS_PARAMETER, XG_PARAMETER = re.compile(r"41..4212.{8}"), re.compile(r"431.4c.{6}")

# Roland's and Yamaha's own pitch settings: the first address of each, and the bytes that leave pitch alone.
GS_MASTER = {0x00: "00040000", 0x05: "40"}  # tune, key shift
GS_PART = {0x16: "400800", 0x2A: "4000", 0x40: "40" * 12}  # key shift and offset, fine tune, scale
GS_PART_CONTROL = {0x10: "42"}  # bend range
GS_PART_CHANNELS = (9, *range(9), *range(10, 16))
XG_MASTER = {0x00: "00040000", 0x06: "40"}  # tune, transpose
XG_PART = {0x08: "400800", 0x23: "42", 0x41: "40" * 12}  # note shift and detune, bend range, scale


@dataclass
class _ChannelTuning:
    bend: float = 0.0
    """From -1 to 1."""
    parameter: tuple[int, int] = NO_PARAMETER
    registered: bool = True
    """Whether data entry goes to `parameter`, and not to a maker's own."""
    values: dict[tuple[int, int], tuple[int, int]] = field(
        default_factory=lambda: {BEND_RANGE: (2, 0), FINE: divmod(CENTRE, 128), COARSE: (COARSE_CENTRE, 0)}
    )
    """The high and low byte of each registered parameter."""

    def semitones(self) -> float:
        range_semitones, range_cents = self.values[BEND_RANGE]
        tuning = _centred(*self.values[FINE]) + self.values[COARSE][0] - COARSE_CENTRE
        return self.bend * (range_semitones + range_cents / 100) + tuning


class Tuning:
    """The sixteen channels of one port. It is told of messages in time order, whichever track they are in."""

    def __init__(self) -> None:
        self._channels: dict[int, _ChannelTuning] = defaultdict(_ChannelTuning)
        self._master_fine = self._master_coarse = 0.0
        self._changes: dict[int, list[tuple[int, float]]] = defaultdict(lambda: [(0, 0.0)])
        self._unfollowed: dict[int, str] = {}

    def semitones(self, channel: int, tick: float) -> float:
        total = 0.0
        for changes in (self._changes[channel], self._changes[ALL_CHANNELS]):
            total += changes[bisect_right(changes, tick, key=lambda change: change[0]) - 1][1]
        return total

    def unfollowed(self, channel: int) -> str:
        """The name of a feature that retunes the channel and that `semitones` leaves out, if there is one."""
        return self._unfollowed.get(channel) or self._unfollowed.get(ALL_CHANNELS, "")

    def bend(self, tick: int, channel: int, low: int, high: int) -> None:
        state = self._channels[channel]
        state.bend = _centred(high, low)
        self._changes[channel].append((tick, state.semitones()))

    def control(self, tick: int, channel: int, controller: int, value: int) -> None:
        state = self._channels[channel]
        parameter = state.parameter if state.registered else NO_PARAMETER
        if controller == RPN_HIGH:
            state.parameter, state.registered = (value, state.parameter[1]), True
        elif controller == RPN_LOW:
            state.parameter, state.registered = (state.parameter[0], value), True
        elif controller in (NRPN_HIGH, NRPN_LOW):
            state.registered = False
        elif controller == RESET_CONTROLLERS:  # the bend's range and the tuning are kept
            state.bend, state.parameter = 0.0, NO_PARAMETER
        elif controller == DATA_HIGH and parameter in state.values:
            state.values[parameter] = (value, 0)
        elif controller == DATA_LOW and parameter in state.values:
            state.values[parameter] = (state.values[parameter][0], value)
        elif controller in (INCREMENT, DECREMENT) and parameter in state.values:  # synthesizers differ on the step
            self._unfollowed[channel] = "data increment or decrement on its tuning or bend range"
        elif controller == DATA_HIGH and parameter in (TUNING_PROGRAM, TUNING_BANK) and value:
            self._unfollowed[channel] = "a tuning program of the MIDI Tuning Standard"
        elif controller == DATA_HIGH and parameter == MPE_ZONE and value:
            self._unfollowed[ALL_CHANNELS] = "MIDI Polyphonic Expression (MPE)"
        else:
            return
        self._changes[channel].append((tick, state.semitones()))

    def sysex(self, tick: int, data: bytes) -> None:
        message = data.hex()
        if RESET.match(message):
            for channel in self._channels:
                self._changes[channel].append((tick, 0.0))
            self._channels.clear()
            self._master_fine = self._master_coarse = 0.0
        elif MASTER_FINE.match(message):
            self._master_fine = _centred(high=data[5], low=data[4])
        elif MASTER_COARSE.match(message):
            self._master_coarse = data[5] - COARSE_CENTRE
        elif TUNING_STANDARD.match(message) and not EQUAL_TEMPERAMENT.match(message):
            self._unfollowed[ALL_CHANNELS] = "the MIDI Tuning Standard"
        elif GS_PARAMETER.match(message) and data[4] == 0x40:
            block, part = divmod(data[5], 16)
            settings = GS_MASTER if data[5] == 0 else {1: GS_PART, 2: GS_PART_CONTROL}.get(block, {})
            if _retunes(settings, address=data[6], values=data[7:-1]):  # the last byte is a checksum
                self._unfollowed[GS_PART_CHANNELS[part] if block else ALL_CHANNELS] = "Roland GS tuning or key shift"
        elif XG_PARAMETER.match(message):
            block, part = data[3:5]
            settings = {0: XG_MASTER, 8: XG_PART}.get(block, {})
            if _retunes(settings, address=data[5], values=data[6:]):
                self._unfollowed[part if block else ALL_CHANNELS] = "Yamaha XG tuning or note shift"
        self._changes[ALL_CHANNELS].append((tick, self._master_coarse + self._master_fine))


def _centred(high: int, low: int) -> float:
    """A 14-bit value, from -1 to 1."""
    return (128 * high + low - CENTRE) / CENTRE


def _retunes(settings: dict[int, str], address: int, values: bytes) -> bool:
    """Whether bytes written from an address onwards move any of the settings."""
    return any(
        address <= place < address + len(values) and values[place - address] != neutral
        for first, text in settings.items()
        for place, neutral in enumerate(bytes.fromhex(text), first)
    )
