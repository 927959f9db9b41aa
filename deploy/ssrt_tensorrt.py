_base_ = "ssrt_onnxruntime.py"

backend_config = dict(type="tensorrt")
