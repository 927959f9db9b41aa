codebase_config = dict(type="mmhri", module=["mmhri.deploy"])
backend_config = dict(type="onnxruntime")
# Opset 16 with static shapes is what TensorRT 8.5, on a Jetson Xavier, reads.
onnx_config = dict(type="onnx", opset_version=16, keep_initializers_as_inputs=False)
store_float16 = False  # round the weights to float16, which halves the file
