"""What `import sungrecall` does to the program around it. Each case needs a new interpreter."""

import os
import subprocess
import sys

import pytest


def python(folder, code):
    """Run a user's script in `folder`, which is also their home. onnxruntime keeps quiet by itself under CI."""
    (folder / "script.py").write_text(code)
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    home = dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(folder))
    return subprocess.run([sys.executable, "script.py"], cwd=folder, env=kept | home, capture_output=True, text=True)


@pytest.mark.needs("swift_f0")
@pytest.mark.parametrize("ours", ["sungrecall", "realtime.synth.singer"])
def test_onnxruntime_writes_no_device_id(tmp_path, ours):
    # The script checks the switch itself, so that a failing run never has telemetry on.
    done = python(tmp_path, f"import os, {ours}\nassert os.environ['ORT_DISABLE_TELEMETRY'] == '1'\nimport swift_f0")
    assert done.returncode == 0, done.stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["script.py"]


@pytest.mark.needs("onnxruntime")
def test_an_onnxruntime_that_was_imported_first_is_told_to_stop(tmp_path):
    code = """
import os
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # so that this test sends nothing
import onnxruntime
stop = onnxruntime.disable_telemetry_events
onnxruntime.disable_telemetry_events = lambda: print("stopped", stop())
import sungrecall
"""
    assert python(tmp_path, code).stdout == "stopped None\n"


@pytest.mark.parametrize("name", ["scoring.py", "realtime.py", "scoring/__init__.py"])
def test_a_users_file_that_hides_one_of_our_packages_is_named_and_not_run(tmp_path, name):
    theirs = tmp_path / name
    theirs.parent.mkdir(exist_ok=True)
    theirs.write_text("print('their analysis ran')")
    done = python(tmp_path, "import sungrecall")
    assert done.stderr.splitlines()[-1].startswith(f"ImportError: {theirs} hides sungrecall's own package")
    assert done.stdout == ""
