import numpy as np
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from realtime.audio.capture import WavWriter


@given(arrays(np.float32, st.tuples(st.integers(2, 40), st.integers(1, 8)), elements=st.floats(-2, 2, width=32)))
def test_the_engine_gets_exactly_what_the_unfinished_file_holds(tmp_path_factory, audio):
    path = tmp_path_factory.getbasetemp() / "growing.wav"
    writer = WavWriter(path, 44100, audio.shape[1])
    heard = np.concatenate([writer.write(audio[:1]), writer.write(audio[1:])])
    on_disk, _ = soundfile.read(path, dtype="float32", always_2d=True)
    writer.close()
    assert np.array_equal(on_disk, heard)
    assert np.abs(heard - np.clip(audio, -1, 1)).max() < 2e-7
