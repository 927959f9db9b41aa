_base_ = "aganet_onnxruntime.py"

backend_config = dict(type="tensorrt")
