"""Score a sung recall of a melody. The names in `__all__` are the public interface. Start at `api.py`."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sungrecall.version import __version__ as __version__

if TYPE_CHECKING:
    from realtime.hearing.transcription import Transcription
    from scoring.errors import InputError
    from scoring.profile import Profile
    from sungrecall.analysis.analysis import Analysis, analyse
    from sungrecall.api import Result, match_notes, melody, score, summarise_singer, synthesise, transcribe
    from sungrecall.live.events import Event
    from sungrecall.live.microphone import Microphone
    from sungrecall.live.take import Take
    from sungrecall.operations import change_rhythm, inversion, retrograde, retrograde_inversion, transpose
    from sungrecall.report.sheet import engrave
    from sungrecall.trial.profiles import load_profile

__all__ = [
    "Analysis",
    "Event",
    "InputError",
    "Microphone",
    "Profile",
    "Result",
    "Take",
    "Transcription",
    "analyse",
    "change_rhythm",
    "engrave",
    "inversion",
    "load_profile",
    "match_notes",
    "melody",
    "retrograde",
    "retrograde_inversion",
    "score",
    "summarise_singer",
    "synthesise",
    "transcribe",
    "transpose",
]
_HOMES = {
    "Event": "sungrecall.live.events",
    "InputError": "scoring.errors",
    "Microphone": "sungrecall.live.microphone",
    "Take": "sungrecall.live.take",
    "Profile": "scoring.profile",
    "Transcription": "realtime.hearing.transcription",
    "engrave": "sungrecall.report.sheet",
    "load_profile": "sungrecall.trial.profiles",
    **dict.fromkeys(("Analysis", "analyse"), "sungrecall.analysis.analysis"),
    **dict.fromkeys(
        ("change_rhythm", "inversion", "retrograde", "retrograde_inversion", "transpose"), "sungrecall.operations"
    ),
}
"""Where each name is defined that is not in `api.py`."""


def _check_not_hidden(package: str) -> None:
    """Python looks beside the user's script first. Their file is found without running it."""
    spec = find_spec(package)
    ours = Path(__file__).parent.with_name(package) / "__init__.py"
    if spec and spec.origin and Path(spec.origin).resolve() != ours.resolve():
        raise ImportError(f"{spec.origin} hides sungrecall's own package '{package}'. Rename it or move it.")


_check_not_hidden("scoring")
_check_not_hidden("realtime")
import_module("realtime")  # turns onnxruntime's telemetry off, before the user's next import can load it


def __getattr__(name: str) -> Any:
    """Import on first use, so that `sungrecall --help` does not wait for numpy."""
    if name not in __all__:
        raise AttributeError(f"module 'sungrecall' has no attribute '{name}'")
    home = _HOMES.get(name, "sungrecall.api")
    return getattr(import_module(home), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
