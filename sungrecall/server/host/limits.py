"""How much a stranger may send and use. The numbers are our own choices.

They keep one sender from filling the disk or guessing a return code. They don't stop a flood from many addresses, or
someone who takes the seats under made-up IDs.

Two more limits are kept elsewhere. `transfer.py` takes audio only at the pace of real time, and for the length of the
trial. `server/guards.py` lets an experimenter's correction have 1 MB.
"""

from dataclasses import dataclass

from sungrecall.server.host.rate_limit import RateLimit

LARGEST_BODY = 2**15
"""Bytes of a participant's request. The longest answer takes 24 kB as JSON."""
LARGEST_MESSAGE = 2**16
"""Bytes of one message on a WebSocket. A tenth of a second takes 38 kB at the highest rate."""
SECONDS_TO_ASK = 5
"""A request, or a WebSocket's first message, must have come whole within once or twice this."""
CONNECTIONS_AN_ADDRESS = 400
MOST_FAULTS = 50
"""In one session. Without it, one person could fill the disk with spoiled takes."""
MOST_RESENDINGS = 5
"""Times that one take is heard again from its start, for a page that lost its connection."""
MOST_WAITING = 2000
NEWCOMERS_SHARE = 0.9
"""Of the disk that the study may use. The rest lets those who have begun finish."""


@dataclass(frozen=True)
class Capacity:
    seats: int
    """People who take part at once."""
    visits: int
    """Sessions in the data folder."""
    disk_bytes: int
    """Of its recordings."""


class RateLimits:
    """Those of an address allow for a whole class behind one router."""

    def __init__(self) -> None:
        self.requests_an_address = RateLimit(burst=2000, per_second=100)
        self.arrivals_an_address = RateLimit(burst=120, per_second=0.1)  # a wrong return code counts as one too
        self.requests_a_visit = RateLimit(burst=60, per_second=5)
