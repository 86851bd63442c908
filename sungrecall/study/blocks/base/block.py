"""What the kiosk asks of every block. A type overrides only the parts that it needs.

A block sees no database and no server. It is told what has happened so far, and says what comes of that.
Stored studies are parsed again by later versions, so a block's settings may only be added to.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from scoring.notes import Notes
from sungrecall.study.melodies.melody import StudyMelody
from sungrecall.study.setting_types import ONE_OR_MORE, MelodySettings, Name, RecordingName, TomlTable
from sungrecall.study.texts import Texts

Json = dict[str, Any]
Columns = dict[str, tuple[str, str]]
"""The columns of a table in an export, each with its type (bool, int, float or text) and its meaning."""


class BlockSettings(MelodySettings):
    """Set for the study, a condition or a block. The later of these wins."""

    attempts: int = Field(default=1, ge=1, le=50)
    feedback: Literal["none", "after", "live"] = "after"
    fit_range: bool = True
    retakes: int = Field(default=2, ge=0, le=20)
    texts: Texts = Field(default={})


@dataclass(frozen=True)
class FirstAttempt:
    """Its correctness is None if it could not be scored."""

    melody: str
    at_the_time: float | None
    by_judging: dict[str, float | None]
    """After any correction, under each judging that has scored it, oldest first."""


@dataclass(frozen=True, order=True)
class Link:
    """A place in a chain of iterated singing, which is named after its seed."""

    round: int
    generation: int
    chain: str = field(compare=False)
    seed: str = field(compare=False)
    """A hash of the notes from which its round began."""


@dataclass(frozen=True)
class Chains:
    """Those of one block, as one session finds them."""

    heads: dict[str, tuple[Link, Notes]] = field(default_factory=dict)
    """The latest link that entered each, with the notes that it passes on."""
    held: set[str] = field(default_factory=set)
    """Those in which someone else is singing now."""
    own: dict[int, str] = field(default_factory=dict)
    """By trial: those in which this session has begun a take."""
    earlier: set[tuple[str, int]] = field(default_factory=set)
    """Each chain and round that this person entered in another session."""


@dataclass(frozen=True)
class BlockState:
    """One block as it stands in one participant's session."""

    name: str
    settings: BlockSettings
    melodies: list[StudyMelody]
    """What `read_melodies` gave when the study was read."""
    seed: int
    """The session's."""
    responses: dict[str, Any]
    """By item, in the order in which they were given. A skipped step has None."""
    faults: dict[str, list[str]]
    """By item: what went wrong each time that it was tried."""
    successes: dict[tuple[int, int], bool]
    """For each trial and attempt that has a finished take."""
    vocal_range: tuple[float, float] | None
    """In MIDI pitch, as last found in this session or an earlier one."""
    scores: dict[int, FirstAttempt] = field(default_factory=dict)
    """By trial, in order, for a block that `reads_scores`."""
    chain_pool: list[str | int | None] | None = None
    chains: Chains = field(default_factory=Chains)


@dataclass(frozen=True)
class TrialPosition:
    number: int
    of: int
    attempt: int
    melody: StudyMelody
    link: Link | None = None
    must_wait: bool = False
    """Whether it can't begin until someone else has finished singing."""


@dataclass(frozen=True)
class Step:
    """One thing for the participant to do: a page, a question, a check or an attempt at a melody."""

    block: "Block"
    state: BlockState
    item: str
    """Names the step within its block, and its response in the database."""
    done: bool
    trial: TrialPosition | None = None

    @property
    def key(self) -> str:
        return f"{self.state.name}/{self.item}"


class NotAnAnswer(Exception):
    """What the page sent does not answer the step, and changes nothing."""


class Declined(Exception):
    """The participant does not want to take part, so nothing of the session is kept."""


class Block(TomlTable):
    type: str
    name: Name | None = None
    conditions: Annotated[list[Name], Field(min_length=1), ONE_OR_MORE] | None = None
    sessions: list[Annotated[int, Field(ge=1)]] | None = Field(default=None, min_length=1)
    """Never a bare number, which may be the study's own `sessions` typed at the end of the file."""
    texts: Texts = Field(default={})
    spoken: RecordingName | None = None
    """The experimenter's recording of its instructions."""

    page: ClassVar[str]
    """The script in `server/pages/participant/blocks/` that shows its steps, without `.js`.

    Its default export takes `(step, answer, signal)`. `step` holds `view`'s values, and `answer` sends a boolean or a
    string to `accept`. It returns the reply that `answer` gave.
    """
    asks_consent: ClassVar[bool] = False
    """A session that has such blocks is not part of the study until one of them has a response."""
    may_answer_again: ClassVar[bool] = False
    """Whether the step after one of its own has a way back to it."""
    reads_scores: ClassVar[bool] = False
    finds_range: ClassVar[bool] = False
    plays_while_recording: ClassVar[bool] = False
    caution: ClassVar[str | None] = None
    """What the experimenter is told when the kiosk starts."""
    session_columns: ClassVar[Columns] = {}
    """What it adds to sessions.csv. Of several such blocks the last counts, so give repeated values a table."""
    tables: ClassVar[dict[str, Columns]] = {}
    """The tables that it adds to an export, by name."""

    # When the study is read. `settings` has an item for each condition that is given the block.

    def names_in_study(self) -> list[tuple[str, str]]:
        """Names that no other block may use, each after what it names in the plural: `("questions", "age")`."""
        return []

    def read_melodies(self, home: Path, settings: list[BlockSettings]) -> list[StudyMelody]:
        """Read from the study's folder, and kept with the data. An error's message begins with its setting's name."""
        return []

    def spoken_paths(self) -> list[str]:
        return [self.spoken] if self.spoken else []

    def warnings(self, home: Path) -> list[str]:
        """What its settings and files say that is unlikely to be meant."""
        return []

    def outline(self, melodies: list[StudyMelody], settings: list[BlockSettings], after_range: bool) -> list[str]:
        """Phrases for `kiosk --check`."""
        return []

    # During a session.

    def steps(self, state: BlockState) -> Iterator[Step]:
        """All of them, done or not. By default there is one, named after the type."""
        yield Step(self, state, self.type, done=self.type in state.responses)

    def chain_pool(self, name: str, condition: str | None, session: int) -> list[str | int | None] | None:
        """If it passes takes on, a name for its chains. Sessions that are given one name sing in the same chains."""
        return None

    def view(self, step: Step) -> Json:
        """What the page needs to show a step. It must hold nothing that the study withholds."""
        return {}

    def spoken_for(self, step: Step) -> str | None:
        return self.spoken

    def accept(self, step: Step, answer: bool | str) -> Any:
        """The response to store for what the page sent. It may raise `Refusal`, `NotAnAnswer` or `Declined`."""
        raise NotAnAnswer

    def answers(self, state: BlockState) -> Iterable[tuple[str, Any]]:
        """Each question that was answered, in the participant's words, with the answer. For the experimenter."""
        return ()

    # In an export.

    def session_cells(self, state: BlockState) -> Json:
        """Values for its `session_columns`. Those that it leaves out are empty."""
        return {}

    def closed_questions(self) -> list[str]:
        """The names of those whose answers are no free text, and so may go to a public archive."""
        return []

    def table_rows(self, state: BlockState) -> Iterable[tuple[str, list[Any]]]:
        """Rows for its `tables`, each with its table's name."""
        return ()


def either(values: Iterable[object]) -> str:
    """As in "1 or 2", for a setting that differs between conditions."""
    return " or ".join(dict.fromkeys(map(str, values)))
