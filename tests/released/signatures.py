"""What Python's names and the commands accept, as lines of `OWNER: FACT`."""

import inspect
import re
from unittest.mock import patch

import pydantic
import typer
from typer.core import TyperGroup

import sungrecall
from tests.released.user import SAMPLES, command

DOCUMENTED_HOOKS = ("__array__", "__len__", "_repr_html_")
USEFUL_FROM_PYDANTIC = ("model_copy", "model_dump", "model_dump_json", "model_validate")


def python_names(_scratch):
    for name in sungrecall.__all__:
        yield f"sungrecall: has {name}"
        offered = getattr(sungrecall, name)
        if inspect.isclass(offered) and issubclass(offered, Exception):
            yield from (f"{name}: is a {base.__name__}" for base in offered.__mro__)
        else:
            yield from _parameters(name, offered)

    heard = sungrecall.transcribe(SAMPLES / "batch_v1/out/tracks/00001-take.f0.csv")
    result, notes = sungrecall.score("C4 E4 G4", heard), sungrecall.melody("C4 E4 G4")
    yield from _attributes("Result", result)
    yield from (f"Result: has {field}" for field in result.to_dict() if hasattr(result, field))
    yield from _attributes("Transcription", heard)
    yield from (f"Transcription.contour: has {name}" for name in ("time", "hz") if hasattr(heard.contour, name))
    yield from _attributes("Profile", sungrecall.load_profile())
    yield from _attributes("match_notes()", sungrecall.match_notes(notes, notes))
    yield from (f"summarise_singer(): has {key}" for key in sungrecall.summarise_singer([result]))


def _attributes(owner, instance):
    from_pydantic = dir(pydantic.BaseModel)
    for name in dir(instance):
        if name in USEFUL_FROM_PYDANTIC or name in DOCUMENTED_HOOKS:
            yield f"{owner}: has {name}"
        elif not name.startswith("_") and name not in from_pydantic:
            yield f"{owner}: has {name}"
            if inspect.ismethod(method := getattr(instance, name)):
                yield from _parameters(f"{owner}.{name}", method)


def _parameters(owner, function):
    yield f"{owner}: can be called"
    for position, (name, parameter) in enumerate(inspect.signature(function).parameters.items(), 1):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield f"{owner}: takes more {parameter.kind.description} arguments"
            continue
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{owner}: argument {position} is {name}"
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            yield f"{owner}: takes {name} by name"
        if parameter.default is parameter.empty:
            yield f"{owner}: needs {name}"
        elif name == "tracker":  # the default tracker may be bettered
            yield f"{owner}: {name} has a default"
        else:
            yield f"{owner}: {name} defaults to {parameter.default!r}"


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
            yield from _values(owner, f"argument {position}", argument)
        for option in (each for each in parser.params if each not in arguments):
            for name in option.opts:
                yield f"{owner}: takes {name} {'alone' if option.is_flag else 'with a value'}"
                yield from _values(owner, name, option)
                yield from (f"{owner}: {name} may be {choice}" for choice in _choices(parser, option))
            yield from (f"{owner}: takes {name} to turn off {option.opts[0]}" for name in option.secondary_opts)


def _values(owner, name, parameter):
    # The default tracker may be bettered. For live, no --transpose means what the replayed take's JSON says.
    default_is_free = name == "--tracker" or (owner, name) == ("live", "--transpose")
    if parameter.required:
        yield f"{owner}: needs {name if name.startswith('argument') else parameter.opts[0]}"
    elif default_is_free:
        yield f"{owner}: {name} has a default"
    else:
        yield f"{owner}: {name} defaults to {parameter.default!r}"
    if parameter.multiple or parameter.nargs == -1:
        yield f"{owner}: {name} may repeat"
    if parameter.envvar:
        yield f"{owner}: {name} is read from {parameter.envvar}"


def _choices(parser, option):
    """From the help, as in `--timbre <piano|doo|tone>`, since typer's own record of them changes between versions."""
    usage, _ = option.get_help_record(typer.Context(parser)) or ("", "")  # none for a hidden option
    return re.findall(r"[\w-]+(?=\|)|(?<=\|)[\w-]+", usage)
