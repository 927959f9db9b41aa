codebase_config = dict(type="mmhri", module=["mmhri.deploy"])
backend_config = dict(type="onnxruntime")
# Opset 16 with static shapes is what TensorRT 8.5, on a Jetson Xavier, reads.
onnx_config = dict(type="onnx", opset_version=16, keep_initializers_as_inputs=False)
precision = "float32"  # or float16, or int8 for the convolutions that int8_layers matches
store_float16 = False  # round the weights to float16 and compute in float32: half the file
