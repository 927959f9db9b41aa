_base_ = "aganet_onnxruntime.py"

precision = "float16"
