"""One module for each type of block in a study: its settings, steps, view and export. Start at `base/block.py`.

What a block looks like is in `server/pages/participant/blocks/`.
"""

from typing import get_args

from sungrecall.study.blocks.adaptive_test import AdaptiveTest
from sungrecall.study.blocks.base.block import Block
from sungrecall.study.blocks.chain import Chain
from sungrecall.study.blocks.consent import Consent
from sungrecall.study.blocks.discrimination import Discrimination
from sungrecall.study.blocks.headphone_check import HeadphoneCheck
from sungrecall.study.blocks.instructions import Instructions
from sungrecall.study.blocks.long_notes import LongNotes
from sungrecall.study.blocks.matching import Matching
from sungrecall.study.blocks.microphone_check import MicrophoneCheck
from sungrecall.study.blocks.practice import Practice
from sungrecall.study.blocks.questions import Questions
from sungrecall.study.blocks.range_finding import RangeFinding
from sungrecall.study.blocks.recall import Recall
from sungrecall.study.blocks.round_trip_check import RoundTripCheck
from sungrecall.study.blocks.sing_along import SingAlong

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
