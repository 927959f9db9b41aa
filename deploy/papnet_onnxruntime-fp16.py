_base_ = "papnet_onnxruntime.py"

precision = "float16"
