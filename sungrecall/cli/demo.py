"""`sungrecall demo`."""

import tempfile
from io import BytesIO
from pathlib import Path
from typing import Annotated

import typer

MELODY = "twinkle"


def demo(
    fast: Annotated[bool, typer.Option("--fast", help="Run it at once, and not at the singer's pace.")] = False,
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help="Print each event, and the result, as a line of JSON.")
    ] = False,
) -> None:
    """Watch a synthetic singer being scored. It needs no microphone."""
    import numpy as np
    import soundfile

    from realtime.disk import write_whole
    from realtime.synth.singer import Voice, sing
    from sungrecall.cli.terminal.attempts import run_attempts
    from sungrecall.formats.targets import read_target
    from sungrecall.live.replay import Replay
    from sungrecall.trial.trial import Trial

    target = read_target(MELODY)
    sung = target * [0.95, 0.95, 1] + [0.6, 0.6, 0]
    sung[4, 2] -= 1
    sung = np.delete(sung, 9, axis=0)
    typer.echo("A synthetic voice sings Twinkle, with note 5 flat and note 10 left out.", err=True)
    wav = BytesIO()
    soundfile.write(wav, sing(sung, Voice(vibrato_cents=25, looseness=0.3)), 16000, format="WAV")
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder) / "demo.wav"
        write_whole(recording, wav.getvalue())
        run_attempts(Trial(target=target, melody=MELODY), Replay(recording, fast), saves=[None], jsonl=jsonl)
    typer.echo(f"\nNow sing it yourself: sungrecall live {MELODY}", err=True)
