"""Deleting someone's data while the server runs."""

from fastapi import HTTPException

from sungrecall.study.running import RunningStudy
from sungrecall.study.store.sessions import delete_participant


def delete_between_takes(running: RunningStudy, participant: int) -> None:
    microphone = running.microphone_of(participant)
    if not microphone.acquire(timeout=1):
        raise HTTPException(409, "A take is being recorded. Try again when it has ended.")
    try:
        delete_participant(running.folder, participant)
    finally:
        microphone.release()
