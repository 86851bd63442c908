"""What Python's names and the commands accept, as lines of `OWNER: FACT`."""

import inspect
import re
from unittest.mock import patch

import typer
from typer.core import TyperGroup

import sungrecall
from tests.released.user import SAMPLES, command

MADE_BY_USERS = ("Microphone", "Take")
"""The docs show no other class being called."""
RESULT_MEMBERS = ("to_dict", "summary", "plot")
TRANSCRIPTION_MEMBERS = ("confidence", "contour", "flags", "left_out")


def python_names(_scratch):
    for name in sungrecall.__all__:
        yield f"sungrecall: has {name}"
        offered = getattr(sungrecall, name)
        if inspect.isfunction(offered) or name in MADE_BY_USERS:
            yield from _arguments(name, offered)

    heard = sungrecall.transcribe(SAMPLES / "batch_v1/out/tracks/00001-take.f0.csv")
    result, notes = sungrecall.score("C4 E4 G4", heard), sungrecall.melody("C4 E4 G4")
    yield from _members("Result", result, [*RESULT_MEMBERS, *result.to_dict()])
    yield from _members("Transcription", heard, TRANSCRIPTION_MEMBERS)
    yield from _members("Transcription.contour", heard.contour, ["time", "hz"])
    matches = sungrecall.match_notes(notes, notes)
    yield from _members("match_notes()", matches, ["to_dict", *matches.to_dict()])
    yield from _members("Take", sungrecall.Take(notes, 16000), ["feed", "finish", "is_over", "seconds"])
    yield from _members("Microphone", sungrecall.Microphone(), ["trial", "start", "check_room", "find_range"])
    yield from (f"summarise_singer(): has {key}" for key in sungrecall.summarise_singer([result]))


def _members(owner, instance, names):
    for name in names:
        if hasattr(instance, name):
            yield f"{owner}: has {name}"
            if inspect.ismethod(method := getattr(instance, name)):
                yield from _arguments(f"{owner}.{name}", method)


def _arguments(owner, function):
    """Those that may be given by position. test_surface.py tries the keywords, which a signature need not list."""
    yield f"{owner}: can be called"
    for position, (name, parameter) in enumerate(inspect.signature(function).parameters.items(), 1):
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{owner}: argument {position} is {name}"
            if parameter.default is parameter.empty:
                yield f"{owner}: needs {name}"


def commands(_scratch):
    # Catch the parser as the program starts it, so that no module of ours is named here.
    with patch.object(TyperGroup, "main", autospec=True) as start:
        command()
    program = start.call_args.args[0]
    for owner, parser in {"sungrecall": program, **program.commands}.items():
        yield f"{owner}: can be called"
        arguments = [each for each in parser.params if each.param_type_name == "argument"]
        for position, argument in enumerate(arguments, 1):
            yield f"{owner}: takes argument {position}"
            if argument.required:
                yield f"{owner}: needs argument {position}"
        for option in (each for each in parser.params if each not in arguments):
            for name in option.opts:
                yield f"{owner}: takes {name} {'alone' if option.is_flag else 'with a value'}"
                yield from (f"{owner}: takes {name} {choice}" for choice in _choices(parser, option))
            if option.required:
                yield f"{owner}: needs {option.opts[0]}"
            yield from (f"{owner}: takes {name} to turn off {option.opts[0]}" for name in option.secondary_opts)


def _choices(parser, option):
    """From the help, as in `--timbre <piano|doo|tone>`, since typer's own record of them changes between versions."""
    usage, _ = option.get_help_record(typer.Context(parser)) or ("", "")  # none for a hidden option
    return re.findall(r"[\w-]+(?=\|)|(?<=\|)[\w-]+", usage)
