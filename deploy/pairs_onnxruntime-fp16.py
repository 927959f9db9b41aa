_base_ = "pairs_onnxruntime.py"

precision = "float16"
