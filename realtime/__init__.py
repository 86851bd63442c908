"""Sound in, notes and live verdicts out. Start at `hearing/transcriber.py`. Internal: import `sungrecall`."""

import os
import sys

# onnxruntime reports to Microsoft and keeps a device ID, unless it finds this as it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
if already_loaded := sys.modules.get("onnxruntime"):
    already_loaded.disable_telemetry_events()  # too late for the ID, but not for reports on our models
