_base_ = "aganet_openvino.py"

precision = "float16"
