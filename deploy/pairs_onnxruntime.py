# For the default interaction model. A second set of names adds a graph for upright pictures.
_base_ = "ssrt_onnxruntime.py"

inputs, outputs = _base_.onnx_config.input_names, _base_.onnx_config.output_names
onnx_config = dict(
    input_shape=(800, 608),
    input_names=inputs + [f"turned_{name}" for name in inputs],
    output_names=outputs + [f"turned_{name}" for name in outputs],
)
