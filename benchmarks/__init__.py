"""The commands behind every figure in the docs. Run each as `python -m benchmarks.NAME`."""

import realtime  # noqa: F401 (turns onnxruntime's telemetry off, before a benchmark can import it)
