"""Options that several commands share. Those for a trial's settings are made from `trial/settings.py`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from inspect import Parameter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer
from pydantic.fields import FieldInfo

from scoring.errors import InputError
from sungrecall.trial.settings import GROUPS, SHORT_NAMES, Route, alternatives

if TYPE_CHECKING:
    from realtime.audio.sources import Source

Settings = dict[str, Any]
"""A command's parameter, annotated with a `Route`: the settings that were given, by name."""
TargetArgument = Annotated[
    str, typer.Argument(help='A note, MIDI or notation file, a built-in name such as lick, or notes: "C4 D4 E4:2".')
]
JobsOption = Annotated[int | None, typer.Option(min=1, help="Processes to use. The default is one for each core.")]


def _device_option(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Devices", **details)


DeviceOption = Annotated[str | None, _device_option(help="The microphone, as `sungrecall devices` names it.")]
OutputOption = Annotated[str | None, _device_option(help="The speaker or headphones.")]
ChannelsOption = Annotated[int | None, _device_option(min=1, max=32, help="Inputs to record. The default is up to 8.")]


@dataclass(frozen=True)
class InputOptions:
    device: DeviceOption = None
    channels: ChannelsOption = None
    recording: Annotated[Path | None, _device_option("--input", help="Replay a recording as the microphone.")] = None
    fast: Annotated[bool, _device_option("--fast", help="Replay it at once, and not at its natural pace.")] = False

    def source(self, output: str | None = None) -> "Source":
        from sungrecall.live.microphone import Microphone
        from sungrecall.live.replay import Replay

        if self.recording and (self.device or output or self.channels):
            raise InputError(
                "--input takes the place of the sound devices, so leave out --device, --output and --channels."
            )
        if self.fast and not self.recording:
            raise InputError("--fast is for a recording: add --input FILE.")
        return Replay(self.recording, self.fast) if self.recording else Microphone(self.device, output, self.channels)


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Typer makes an option of each parameter. With this, one can stand for `Settings`, or a dataclass of options."""
    parameters = inspect.signature(command).parameters
    groups = {name: members for name, each in parameters.items() if (members := _members(each.annotation))}
    flat = [member for name, each in parameters.items() for member in groups.get(name, [each])]

    @wraps(command)
    def regrouped(**options: Any) -> None:
        for name, members in groups.items():
            values, group = {each.name: options.pop(each.name) for each in members}, parameters[name].annotation
            given = {setting: value for setting, value in values.items() if value is not None}
            options[name] = group(**values) if isinstance(group, type) else given
        command(**options)

    regrouped.__signature__ = inspect.Signature([each.replace(kind=Parameter.KEYWORD_ONLY) for each in flat])  # type: ignore[attr-defined]
    regrouped.__annotations__ = {each.name: each.annotation for each in flat}
    return regrouped


def _members(annotation: Any) -> list[Parameter]:
    if is_dataclass(annotation) and isinstance(annotation, type):
        return list(inspect.signature(annotation).parameters.values())
    return _setting_options(get_args(annotation)[1]) if get_args(annotation)[:1] == (Settings,) else []


def _setting_options(route: Route) -> list[Parameter]:
    return [
        _option(name, field, heading=(group.__doc__ or "").splitlines()[0])
        for group in GROUPS
        for name, field in group.model_fields.items()
        if name in route
    ]


def _option(name: str, field: FieldInfo, heading: str) -> Parameter:
    """It has no default of its own, since one that is not given is left to what was saved with the take."""
    kinds = alternatives(field.annotation)
    choices = "|".join(each for each in kinds if isinstance(each, str))
    words = [each.replace("_", "-") for each in (SHORT_NAMES.get(name), name) if each]
    spellings = [f"--{word}/--no-{word}" if bool in kinds else f"--{word}" for word in words]
    option = typer.Option(
        *spellings,
        help=field.description,
        metavar=choices or None,
        show_default=str(field.default) if field.default else False,
        rich_help_panel=heading,
    )
    kind = str if choices else kinds[0]  # a wrong word gets the same message as by any other route
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option])
