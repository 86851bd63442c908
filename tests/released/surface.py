"""Records what the installed sungrecall offers, one fact a line: python -m tests.released.surface NEW_FOLDER"""

import sys
import tempfile
from pathlib import Path

from tests.released.outputs import built_in, live_events, printed_json, tables
from tests.released.routes import kiosk_routes
from tests.released.signatures import commands, python_names

PARTS = (python_names, commands, printed_json, live_events, tables, built_in, kiosk_routes)


def record(folder):
    folder.mkdir()  # a release's record is never made again
    for part in PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            facts = sorted(set(part(Path(scratch))))
        (folder / f"{part.__name__}.txt").write_text("\n".join(facts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
