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

WINDOW = 1024
_CENTS = 1997.3794084376191 + 20 * np.arange(360)


class Crepe:
    past, future = 2, 1
    live_step, file_step = 4, 16

    def __init__(self, weights: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(_to_onnx(weights), options, providers=["CPUExecutionProvider"])

    def track(self, audio: Samples) -> tuple[Floats, Floats]:
        return self.estimate(sliding_window_view(audio, WINDOW)[::HOP])

    def estimate(self, frames: Samples) -> tuple[Floats, Floats]:
        """Hz and confidence for each row of 1,024 samples."""
        frames = frames - frames.mean(axis=1, keepdims=True)
        frames /= np.maximum(frames.std(axis=1, keepdims=True), 1e-8)
        activation = self._session.run(None, {"frames": frames[:, None, :, None]})[0].astype(float)
        near = activation * (np.abs(np.arange(360) - activation.argmax(axis=1, keepdims=True)) <= 4)
        return 10 * 2 ** (near @ _CENTS / (near.sum(axis=1) + 1e-30) / 1200), activation.max(axis=1)


def _to_onnx(weights: Path) -> bytes:
    nodes: list[Any] = []
    constants: list[Any] = []

    def add(operator: str, *arrays: NDArray[Any], **attributes: Any) -> None:
        names = [f"constant{len(constants) + index}" for index in range(len(arrays))]
        constants.extend(map(numpy_helper.from_array, arrays, names))
        source = nodes[-1].output[0] if nodes else "frames"
        nodes.append(helper.make_node(operator, [source, *names], [f"step{len(nodes)}"], **attributes))

    with h5py.File(weights) as stored:

        def read(layer: str, *names: str) -> list[NDArray[Any]]:
            (group,) = stored[layer].values()
            return [group[f"{name}:0"][()] for name in names]

        for block in range(1, 7):
            kernel, bias = read(f"conv{block}", "kernel", "bias")
            stride = 4 if block == 1 else 1
            padding = len(kernel) - stride
            pads = [padding // 2, 0, padding - padding // 2, 0]
            add("Conv", kernel.transpose(3, 2, 0, 1), bias, strides=[stride, 1], pads=pads)
            add("Relu")
            norm = read(f"conv{block}-BN", "gamma", "beta", "moving_mean", "moving_variance")
            add("BatchNormalization", *norm, epsilon=0.001)
            add("MaxPool", kernel_shape=[2, 1], strides=[2, 1])
        add("Transpose", perm=[0, 2, 1, 3])
        add("Flatten")
        add("Gemm", *read("classifier", "kernel", "bias"))
        add("Sigmoid")

    frames = helper.make_tensor_value_info("frames", TensorProto.FLOAT, [None, 1, WINDOW, 1])
    activation = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, [None, 360])
    graph = helper.make_graph(nodes, "crepe", [frames], [activation], constants)
    return bytes(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()
    )
