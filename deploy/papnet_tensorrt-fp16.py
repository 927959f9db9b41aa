_base_ = "papnet_tensorrt.py"

precision = "float16"
