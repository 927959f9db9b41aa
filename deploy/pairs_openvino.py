_base_ = "pairs_onnxruntime.py"

backend_config = dict(type="openvino")
