"""CREPE (Kim, Salamon, Li and Bello, 2018): the authors' Keras weights, run by onnxruntime."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from realtime.hearing.frames import HOP
from realtime.sound import Samples
from scoring.notes import Floats

# The model and the reading of its output are the authors', as in `core.py` of their `crepe` package.
WINDOW = 1024
"""Samples at 16 kHz in each of the model's inputs."""
_BINS = 360
_REFERENCE_HZ = 10
_LOWEST_CENTS, _CENTS_PER_BIN = 1997.3794084376191, 20  # above the reference
_CENTS = _LOWEST_CENTS + _CENTS_PER_BIN * np.arange(_BINS)
_AVERAGED_BINS = 4  # on either side of the strongest
_LEAST_DEVIATION = 1e-8  # our guard, so that a silent window can be normalised
_BLOCKS = 6
_FIRST_STRIDE = 4
_NORMALISATION_EPSILON = 0.001  # Keras's default

_ONNX_IR_VERSION, _ONNX_OPSET = 8, 17  # fixed, since onnx's defaults can be newer than onnxruntime reads


class Crepe:
    past, future = 2, 1  # a window spans four hops, and its frame is at its centre
    live_step, file_step = 4, 16

    def __init__(self, weights: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(_to_onnx(weights), options, providers=["CPUExecutionProvider"])

    def track(self, audio: Samples) -> tuple[Floats, Floats]:
        return self.estimate(sliding_window_view(audio, WINDOW)[::HOP])

    def estimate(self, frames: Samples) -> tuple[Floats, Floats]:
        """Return the pitch in Hz and the confidence for each row of `frames`, which is shaped (n, WINDOW).

        The pitch is the mean of the bins around the strongest, weighted by their activation. The confidence is the
        strongest bin's activation.
        """
        frames = frames - frames.mean(axis=1, keepdims=True)
        frames /= np.maximum(frames.std(axis=1, keepdims=True), _LEAST_DEVIATION)
        activation = self._session.run(None, {"frames": frames[:, None, :, None]})[0].astype(float)
        bins_from_peak = np.abs(np.arange(_BINS) - activation.argmax(axis=1, keepdims=True))
        weights = activation * (bins_from_peak <= _AVERAGED_BINS)
        cents = weights @ _CENTS / (weights.sum(axis=1) + 1e-30)
        return _REFERENCE_HZ * 2 ** (cents / 1200), activation.max(axis=1)


def _to_onnx(weights: Path) -> bytes:
    """Rebuild the Keras model as an ONNX one, from (n, 1, WINDOW, 1) samples to (n, bins) activations."""
    nodes: list[Any] = []
    constants: list[Any] = []

    def add(operator: str, *arrays: NDArray[Any], **attributes: Any) -> None:
        """Append a node whose inputs are the last node's output and the constant `arrays`."""
        names = [f"constant{len(constants) + index}" for index in range(len(arrays))]
        constants.extend(map(numpy_helper.from_array, arrays, names))
        source = nodes[-1].output[0] if nodes else "frames"
        nodes.append(helper.make_node(operator, [source, *names], [f"step{len(nodes)}"], **attributes))

    with h5py.File(weights) as stored:

        def read(layer: str, *names: str) -> list[NDArray[Any]]:
            (group,) = stored[layer].values()
            return [group[f"{name}:0"][()] for name in names]

        for block in range(1, _BLOCKS + 1):
            kernel, bias = read(f"conv{block}", "kernel", "bias")
            stride = _FIRST_STRIDE if block == 1 else 1
            padding = len(kernel) - stride  # Keras's "same" padding
            pads = [padding // 2, 0, padding - padding // 2, 0]
            add("Conv", kernel.transpose(3, 2, 0, 1), bias, strides=[stride, 1], pads=pads)
            add("Relu")
            norm = read(f"conv{block}-BN", "gamma", "beta", "moving_mean", "moving_variance")
            add("BatchNormalization", *norm, epsilon=_NORMALISATION_EPSILON)
            add("MaxPool", kernel_shape=[2, 1], strides=[2, 1])
        add("Transpose", perm=[0, 2, 1, 3])
        add("Flatten")
        add("Gemm", *read("classifier", "kernel", "bias"))
        add("Sigmoid")

    frames = helper.make_tensor_value_info("frames", TensorProto.FLOAT, [None, 1, WINDOW, 1])
    activation = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, [None, _BINS])
    graph = helper.make_graph(nodes, "crepe", [frames], [activation], constants)
    model = helper.make_model(graph, ir_version=_ONNX_IR_VERSION, opset_imports=[helper.make_opsetid("", _ONNX_OPSET)])
    return bytes(model.SerializeToString())
