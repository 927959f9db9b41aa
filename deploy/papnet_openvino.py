_base_ = "papnet_onnxruntime.py"

backend_config = dict(type="openvino")
