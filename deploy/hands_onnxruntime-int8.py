# The float32 graph stays beside the INT8 one, which `--backend auto` runs on an x86 CPU.
_base_ = "hands_onnxruntime.py"

precision = "int8"
# Not the first layer, which is slower in INT8, nor the last.
int8_layers = r"/hand_trunk\.[2-9]|/hand_neck"
