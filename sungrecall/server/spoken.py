"""The experimenter's spoken instructions, in a form that every browser plays."""

import io
from functools import lru_cache
from pathlib import Path

import soundfile
import soxr
from fastapi import APIRouter, HTTPException
from fastapi.responses import Response

from sungrecall.study.running import RunningStudy
from sungrecall.trial.recorded import read_sound

RATE = 24_000


def spoken_routes(running: RunningStudy) -> APIRouter:
    """They need no sign-in, as the welcome comes before it. No stimulus can be had here."""
    routes = APIRouter(prefix="/api")
    copies = {plan.recordings[path].copy for plan in running.plans.values() for path in plan.study.spoken_paths()}

    @routes.get("/spoken/{copy}")
    def spoken(copy: str) -> Response:
        if copy not in copies:
            raise HTTPException(404)
        return Response(_as_wav(running.folder.stimulus(copy)), media_type="audio/wav")

    return routes


@lru_cache(maxsize=64)
def _as_wav(path: Path) -> bytes:
    sound, wav = read_sound(path), io.BytesIO()
    soundfile.write(wav, soxr.resample(sound.samples, sound.rate, RATE).clip(-1, 1), RATE, format="WAV")
    return wav.getvalue()
