_base_ = "ssrt_onnxruntime.py"

precision = "float16"
