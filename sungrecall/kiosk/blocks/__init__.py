"""One module for each type of block in a study: its settings, steps, view and export. Start at `base/block.py`.

What a block looks like is in `web/pages/participant/blocks/`.
"""

from typing import get_args

from sungrecall.kiosk.blocks.adaptive_test import AdaptiveTest
from sungrecall.kiosk.blocks.base.block import Block
from sungrecall.kiosk.blocks.chain import Chain
from sungrecall.kiosk.blocks.consent import Consent
from sungrecall.kiosk.blocks.discrimination import Discrimination
from sungrecall.kiosk.blocks.headphone_check import HeadphoneCheck
from sungrecall.kiosk.blocks.instructions import Instructions
from sungrecall.kiosk.blocks.long_notes import LongNotes
from sungrecall.kiosk.blocks.matching import Matching
from sungrecall.kiosk.blocks.microphone_check import MicrophoneCheck
from sungrecall.kiosk.blocks.practice import Practice
from sungrecall.kiosk.blocks.questions import Questions
from sungrecall.kiosk.blocks.range_finding import RangeFinding
from sungrecall.kiosk.blocks.recall import Recall
from sungrecall.kiosk.blocks.round_trip_check import RoundTripCheck
from sungrecall.kiosk.blocks.sing_along import SingAlong

AnyBlock = (
    Consent
    | Instructions
    | Questions
    | MicrophoneCheck
    | RangeFinding
    | LongNotes
    | Practice
    | Recall
    | SingAlong
    | AdaptiveTest
    | Matching
    | Discrimination
    | Chain
    | HeadphoneCheck
    | RoundTripCheck
)
"""Add a new type at the end: the columns of an export come in this order."""
BLOCK_TYPES: tuple[type[Block], ...] = get_args(AnyBlock)
