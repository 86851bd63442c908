"""ABC notation, version 2.1.

`bars.py` lists what holds for any score. Besides that:

Followed: the file header; `+:` lines; `U:` symbols; clefs with `+8` or `-8`; `octave=` and `transpose=`;
`%%propagate-accidentals`; `%%MIDI transpose`, `rtranspose` and `nobarlines`.

Left out: text blocks; `middle=`; directives for layout and accompaniment; `%%MIDI ratio`.

Refused by name: a `P:` order other than the written one; `m:` macros that are in use; `&` overlays; microtones and
temperaments; nested tuplets; `!8va(!`; `+CEG+` chords; `%%transpose`; `abc-include`; `shift=`, `sound=` and
`instrument=`; the percussion clef; settings between tunes.

Verovio's importer is not used: it forgets an accidental within its bar, ignores triplets and drops an open last bar.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from scoring.errors import InputError
from scoring.notes import Notes
from sungrecall.formats.limits import MAX_WRITTEN, check_count, check_limit
from sungrecall.formats.notation.abc_book import MUSIC, Statement, TuneText, VoiceText, read_book
from sungrecall.formats.notation.abc_fields import Settings, tempo
from sungrecall.formats.notation.abc_music import GRACE_NOTES, WORDS, VoiceReader, symbol_definition
from sungrecall.formats.notation.bars import DECIMALS, Bar, Jump, number_bars, play
from sungrecall.formats.notation.jumps import find_jump
from sungrecall.formats.notation.notate import notate
from sungrecall.formats.notation.parts import Part, PlayedPart
from sungrecall.formats.notation.vocal_line import has_words
from sungrecall.formats.notation.written import Notation
from sungrecall.formats.quoting import excerpt

UNPLAYED = re.compile(f"{WORDS.pattern}|{GRACE_NOTES.pattern}")
NOTE_LETTER = re.compile(r"[A-Ga-g]")
ORDER_OF_PARTS = re.compile(r"[A-Z(][A-Z\d().\s]*")


def abc_parts(path: Path) -> list[Part]:
    """Every voice of every tune. A tune is played only when asked for, so an error in one spoils no other."""
    tunes = [_Tune(text, path) for text in read_book(path)]
    if len(tunes) == 1 and not tunes[0].sounding_voices:
        tunes[0].play()  # its own error says more than "no notes"
    tunes = [tune for tune in tunes if tune.sounding_voices]
    return [_TuneVoice(tune, voice, in_book=len(tunes) > 1) for tune in tunes for voice in tune.sounding_voices]


class _Tune:
    def __init__(self, text: TuneText, path: Path) -> None:
        self.text, self.path = text, path
        self.sounding_voices = [key for key, voice in text.voices.items() if any(map(NOTE_LETTER.search, _bare(voice)))]

    @cached_property
    def played(self) -> dict[str, PlayedPart]:
        return self.play()

    def play(self) -> dict[str, PlayedPart]:
        self._check_size()
        self._check_layout()
        settings, symbols, first_tempo = self._read_header()
        readers = {key: VoiceReader(key, replace(settings), symbols, self.path) for key in self.text.voices}
        for key, reader in readers.items():
            self._read_each(self.text.voices[key].statements, reader.read)
            number_bars(reader.bars)
        if first_tempo is not None and not any(0 in reader.bars[0].tempos for reader in readers.values()):
            readers[next(iter(self.sounding_voices), "")].bars[0].tempos[0] = first_tempo
        staves = [reader.bars for reader in readers.values()]
        voices, timelines, seconds = play(staves, self._jump(staves), self.path)
        if len(voices) < len(self.sounding_voices):
            raise InputError(f"{self.path} has a voice whose notes can't be told from its decorations.")
        return {
            key: PlayedPart(
                key,
                voices[key, ""],
                partial(notate, bars, seconds, {(key, "")}),
                reader.settings.unfollowed,
                words=float(has_words(note for bar in reader.bars for note in bar.notes)),
            )
            for (key, reader), bars in zip(readers.items(), timelines, strict=True)
            if (key, "") in voices
        }

    def _jump(self, staves: list[list[Bar]]) -> Jump | None:
        """Its marks are often over one voice only, and hold for all."""
        jumps = set(map(find_jump, staves)) - {None}
        bar_lines = {tuple(round(bar.length, DECIMALS) for bar in bars) for bars in staves if bars[0].length}
        if jumps and (len(jumps) > 1 or len(bar_lines) > 1):
            raise InputError(f"{self.path} has a da capo or dal segno, and voices that differ in it or in their bars.")
        return next(iter(jumps), None)

    def _read_header(self) -> tuple[Settings, dict[str, str], float | None]:
        """What every voice starts with: its settings, the U: symbols and the tempo."""
        settings, symbols, tempos = Settings(), {}, []

        def read_setting(statement: Statement) -> None:
            if statement.kind == "U":
                symbols.update(symbol_definition(statement.text))
            settings.read_field(statement.kind, statement.text)

        def read_tempo(statement: Statement) -> None:
            if statement.kind == "Q" and (rate := tempo(statement.text, settings.unit_length)) is not None:
                tempos.append(rate)

        header = self.text.file_header + self.text.header
        self._read_each(header, read_setting)
        settings.unit = settings.unit_length  # a later change of meter leaves it alone
        self._read_each(header, read_tempo)
        self._read_each(self.text.preamble, read_setting)
        return settings, symbols, tempos[-1] if tempos else None

    def _read_each(self, statements: Iterable[Statement], read: Callable[[Statement], None]) -> None:
        for statement in statements:
            try:
                read(statement)
            except InputError:
                raise
            except (ValueError, ArithmeticError):
                line, kind, text = statement
                shown = excerpt(text if kind == MUSIC else f"{kind}:{text}")
                raise InputError(f"{self.path}, line {line}: '{shown}' can't be read as ABC.") from None

    def _check_size(self) -> None:
        """Counting letters is a hundred times quicker than reading them."""
        written = 0
        for voice in self.text.voices.values():
            music = "".join(_bare(voice))
            notes = sum(map(music.count, "ABCDEFGabcdefg"))
            check_count(notes - music.count("-"), self.path)
            written += notes + sum(map(music.count, "zxZX|"))
        check_limit(written, MAX_WRITTEN, "notes, rests and bars in a tune", self.path)

    def _check_layout(self) -> None:
        """Refuse what makes the tune other than its lines, played in the order written."""
        text = self.text
        if text.error:
            raise InputError(f"{self.path}, line {text.error.line}: {text.error.text}.")
        own_fields = {statement.kind for statement in text.header}
        for line, kind, value in text.strays.values():
            if kind == "I" or not {kind, "L"} & own_fields:
                raise InputError(
                    f"{self.path}, line {line}: '{kind}:{excerpt(value)}' stands between tunes. "
                    "Move it to the top of the file, or into each tune."
                )

        body = [statement for voice in text.voices.values() for statement in voice.statements]
        characters = {character for voice in text.voices.values() for music in _bare(voice) for character in music}
        for line, kind, value in text.file_header + text.header + body:
            if kind == "m" and (value[:1] in characters or value.startswith("n")):  # n stands for any note
                raise InputError(f"{self.path}, line {line}: sungrecall does not follow m: macros. Write them out.")

        labels = "".join(dict.fromkeys(value[:1] for _, kind, value in body if kind == "P"))
        for line, kind, value in text.header:
            if kind == "P" and ORDER_OF_PARTS.fullmatch(value):
                order = re.sub(r"[.\s()]", "", value)
                if order != (labels or "ABCDEFGHIJKLMNOPQRSTUVWXYZ"[: len(order)]):
                    raise InputError(
                        f"{self.path}, line {line}: sungrecall does not follow the order of parts "
                        f"'P:{excerpt(value)}'. Write the parts out in that order, and remove the line."
                    )


@dataclass(frozen=True, eq=False)
class _TuneVoice:
    whole: _Tune
    key: str
    in_book: bool
    is_aside = False
    left_out = ""

    @property
    def name(self) -> str:
        title, voice = self.whole.text.title, self.whole.text.voices[self.key].name
        return f"{title} {voice}".strip() if self.in_book else voice or title

    @property
    def notes(self) -> Notes:
        return self.whole.played[self.key].notes

    @property
    def unfollowed(self) -> str:
        return self.whole.played[self.key].unfollowed

    @property
    def words(self) -> float:
        return self.whole.played[self.key].words

    @property
    def tune(self) -> str | None:
        return self.whole.text.title if self.in_book else None

    @property
    def notate(self) -> Callable[[Notes], Notation | None]:
        return self.whole.played[self.key].notate


def _bare(voice: VoiceText) -> Iterable[str]:
    """Its lines of music without words or grace notes, so that the letters A to G are its notes."""
    return (UNPLAYED.sub("", text) for _, kind, text in voice.statements if kind == MUSIC)
