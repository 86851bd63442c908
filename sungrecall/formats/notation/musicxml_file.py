"""A MusicXML file unpacked, checked for size, and parsed one bar at a time."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import cast
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from scoring.errors import InputError
from sungrecall.formats.limits import (
    MAX_MUSICXML_BYTES,
    MAX_WRITTEN,
    MAX_XML_ELEMENTS,
    MB,
    check_file,
    check_limit,
)
from sungrecall.formats.quoting import excerpt

PIECE_BYTES = 16_384
MAX_PACKED_FILES = 10_000
PACKED_FILE_MARK = b"PK\x01\x02"
MAX_UNBARRED_ELEMENTS = 250_000
"""Between two bar lines, and so in memory at once. It allows a dozen for each note of the longest melody."""


def read_measures(path: Path) -> Iterator[tuple[str, str, Element]]:
    """The part's ID, the bar's number and the element, for each `score-part` and each bar of each part.

    An element is emptied when the next is asked for.
    """
    check_file(path, MAX_MUSICXML_BYTES)
    try:
        data = path.read_bytes()
        events = _parse(_unpack(data, path) if zipfile.is_zipfile(path) else data, path)
        _, root = next(events)
        if root.tag not in ("score-partwise", "score-timewise"):
            raise InputError(f"{path} is XML, but not MusicXML.")
        innermost = "measure" if root.tag == "score-partwise" else "part"  # the two nest either way round
        part = number = ""
        elements = 0
        for event, element in events:
            if event == "start":
                elements += 1
                if elements > MAX_UNBARRED_ELEMENTS:
                    raise InputError(f"{path} has more than the limit of {MAX_UNBARRED_ELEMENTS:,} elements in a bar.")
                if element.tag in ("part", "score-part"):
                    part = element.get("id", "")
                elif element.tag == "measure":
                    number = element.get("number", "")
            elif element.tag in (innermost, "score-part"):
                yield part, number, element
                element.clear()
                elements = 0
    except InputError:
        raise
    except (
        *(ElementTree.ParseError, zipfile.BadZipFile, zlib.error),
        *(LookupError, RuntimeError, EOFError, ValueError),
    ) as error:
        raise InputError(f"{path} is not MusicXML, or it is truncated or damaged: {excerpt(str(error))}.") from None


def _unpack(data: bytes, path: Path) -> bytes:
    check_limit(data.count(PACKED_FILE_MARK), MAX_PACKED_FILES, "packed files", path)
    with zipfile.ZipFile(BytesIO(data)) as archive:

        def read(name: str, limit: int) -> bytes:
            entry = archive.getinfo(name)
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without a limit
                raise InputError(f"{path} is not packed with Deflate, as MusicXML requires.")
            if entry.file_size > limit:
                raise InputError(f"{path} unpacks to more than the limit of {limit // MB} MB.")
            with archive.open(entry) as file:
                return file.read(limit)

        contents = _parse(read("META-INF/container.xml", 1 * MB), path)
        scores = [element for _, element in contents if element.tag.rpartition("}")[2] == "rootfile"]
        return read(scores[0].attrib["full-path"], MAX_MUSICXML_BYTES)


def _parse(data: bytes, path: Path) -> Iterator[tuple[str, Element]]:
    """The start and the end of each element."""
    _check_markup(data.replace(b"\0", b""), path)  # without its zeros, UTF-16 markup is ASCII
    parser: ElementTree.XMLPullParser[Element] = ElementTree.XMLPullParser(("start", "end"))
    start, size = 0, PIECE_BYTES
    while start < len(data):
        parser.feed(data[start : start + size])
        events = list(cast("Iterator[tuple[str, Element]]", parser.read_events()))
        yield from events
        start += size
        size = PIECE_BYTES if events else 2 * size  # expat reads an unfinished comment again with each piece
    parser.close()
    yield from cast("Iterator[tuple[str, Element]]", parser.read_events())


def _check_markup(text: bytes, path: Path) -> None:
    """Counting is a hundred times quicker than parsing."""
    if re.search(rb"<!(ENTITY|ATTLIST)", text):  # either can multiply the size of the text
        raise InputError(f"{path} declares XML entities or attributes of its own, which sungrecall does not follow.")
    notes = text.count(b"<note>") + text.count(b"<note ")
    bars = text.count(b"<measure") - text.count(b"<measure-")
    check_limit(notes + bars, MAX_WRITTEN, "notes, rests and bars", path)
    directions = text.count(b"<direction") - text.count(b"<direction-") + text.count(b"<sound")
    check_limit(directions, MAX_WRITTEN, "directions", path)
    check_limit(text.count(b"<") - text.count(b"</"), MAX_XML_ELEMENTS, "XML elements", path)
    check_limit(text.count(b"="), MAX_XML_ELEMENTS, "XML attributes", path)
