_base_ = "pairs_tensorrt.py"

precision = "float16"
