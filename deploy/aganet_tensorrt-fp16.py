_base_ = "aganet_tensorrt.py"

precision = "float16"
