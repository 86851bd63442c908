"""MusicXML, plain or compressed."""

import re
import zipfile
import zlib
from collections import defaultdict
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from scoring.errors import InputError
from sungrecall.formats.bars import Bar, WrittenNote, play
from sungrecall.formats.limits import MAX_MUSICXML_BYTES, MB, check_file
from sungrecall.formats.parts import Part, has_chords
from sungrecall.formats.values import STEPS

QUARTERS = {"breve": 8, "whole": 4, "half": 2, "quarter": 1, "eighth": 1 / 2, "16th": 1 / 4, "32nd": 1 / 8}


def musicxml_parts(path: Path) -> list[Part]:
    """Each part at sounding pitch, split by voice where its voices sound together."""
    check_file(path, MAX_MUSICXML_BYTES)
    try:
        score = _unpack(path) if zipfile.is_zipfile(path) else ElementTree.fromstring(path.read_bytes())
    except (ElementTree.ParseError, LookupError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(f"{path} is not MusicXML, or it is truncated or damaged: {error}.") from None
    if score.tag not in ("score-partwise", "score-timewise"):
        raise InputError(f"{path} is XML, but not MusicXML.")
    if any({"dacapo", "dalsegno"} & set(sound.attrib) for sound in score.iter("sound")):
        raise InputError(f"{path} has a da capo or dal segno. Write the repeat out, or export the score as MIDI.")

    bars: list[Bar] = []
    for part, measures in _measures(score).items():
        reader = _PartReader(part)
        bars += [Bar() for _ in measures[len(bars) :]]
        for number, (measure, bar) in enumerate(zip(measures, bars, strict=False), 1):
            try:
                reader.read(measure, bar)
            except (ValueError, KeyError, ArithmeticError):
                where = f"{path}, bar {measure.get('number', number)}"
                raise InputError(f"{where}: a pitch, duration or tempo can't be read.") from None

    voices = play(bars, path)
    names = {part.get("id"): " ".join(part.findtext("part-name", "").split()) for part in score.iter("score-part")}
    parts = []
    for part in _measures(score):
        name = names.get(part, "")
        lines = {voice: notes for (owner, voice), notes in sorted(voices.items()) if owner == part}
        together = np.array(sorted(note for notes in lines.values() for note in notes.tolist()))
        if len(lines) > 1 and has_chords(together):
            parts += [Part(f"{name} line {voice}".strip(), notes) for voice, notes in lines.items()]
        elif lines:
            parts.append(Part(name, together))
    return parts


def _unpack(path: Path) -> Element:
    with zipfile.ZipFile(path) as archive:

        def parse(name: str) -> Element:
            if archive.getinfo(name).file_size > MAX_MUSICXML_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {MAX_MUSICXML_BYTES // MB} MB.")
            with archive.open(name) as file:
                return ElementTree.fromstring(file.read(MAX_MUSICXML_BYTES))

        return parse(parse("META-INF/container.xml").findall(".//{*}rootfile")[0].attrib["full-path"])


def _measures(score: Element) -> dict[str, list[Element]]:
    """Each part's measures. A timewise score nests the same two elements the other way round."""
    measures: dict[str, list[Element]] = defaultdict(list)
    for part in score.iter("part"):
        measures[part.get("id", "")] += part.findall("measure") if score.tag == "score-partwise" else [part]
    return measures


class _PartReader:
    """Carries what one bar of a part leaves in force for the next."""

    def __init__(self, part: str) -> None:
        self.part = part
        self.divisions = Fraction(1)
        self.transposition = 0.0
        self.endings: frozenset[int] = frozenset()

    def read(self, measure: Element, bar: Bar) -> None:
        position = onset = Fraction(0)
        bar.endings |= self.endings
        for element in measure:
            length = _fraction(element.findtext("duration", "0")) / self.divisions
            match element.tag:
                case "attributes":
                    self._read_attributes(element)
                case "note" if element.find("grace") is None:
                    if length <= 0:
                        raise ValueError(length)
                    if element.find("chord") is None:
                        onset, position = position, position + length
                    bar.notes += self._sounding(element, onset, length)
                case "backup":
                    position = max(Fraction(0), position - length)
                case "forward":
                    position += length
                case "direction" | "sound" if tempo := _tempo(element):
                    bar.tempos[position] = tempo
                case "barline":
                    self._read_barline(element, bar)
            bar.length = max(bar.length, position)

    def _read_attributes(self, attributes: Element) -> None:
        if divisions := attributes.findtext("divisions"):
            self.divisions = _fraction(divisions)
        for transpose in attributes.findall("transpose"):
            octaves = int(transpose.findtext("octave-change", "0"))
            self.transposition = float(transpose.findtext("chromatic", "0")) + 12 * octaves

    def _sounding(self, note: Element, onset: Fraction, length: Fraction) -> list[WrittenNote]:
        written = note.find("pitch")
        if written is None or note.find("cue") is not None:
            return []
        pitch = 12 * (int(written.findtext("octave", "")) + 1) + STEPS[written.findtext("step", "").strip()]
        alteration = float(written.findtext("alter", "0"))
        tied = any(tie.get("type") in ("start", "continue") for tie in [*note.iter("tie"), *note.iter("tied")])
        voice = (self.part, note.findtext("voice", "1").strip())
        return [WrittenNote(voice, onset, length, pitch + alteration + self.transposition, tied)]

    def _read_barline(self, barline: Element, bar: Bar) -> None:
        for repeat in barline.findall("repeat"):
            if repeat.get("direction") == "forward":
                bar.opens_repeat = True
            else:
                bar.plays = int(repeat.get("times", "2"))
        for ending in barline.findall("ending"):
            passes = frozenset(map(int, re.findall(r"\d+", ending.get("number", ""))))
            bar.endings |= passes
            self.endings = passes if ending.get("type") == "start" else frozenset()


def _fraction(text: str) -> Fraction:
    return Fraction(float(text))


def _tempo(direction: Element) -> float | None:
    for sound in direction.iter("sound"):
        if tempo := sound.get("tempo"):
            return float(tempo)
    for mark in direction.iter("metronome"):
        if beats := re.search(r"\d+(\.\d+)?", mark.findtext("per-minute", "")):
            dots = len(mark.findall("beat-unit-dot"))
            return float(beats[0]) * QUARTERS[mark.findtext("beat-unit", "")] * (2 - 0.5**dots)
    return None
