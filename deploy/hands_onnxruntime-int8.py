# The float32 graph stays beside the INT8 one, which `--backend auto` runs on a CPU with VNNI.
_base_ = "hands_onnxruntime.py"

precision = "int8"
int8_layers = r"/hand_trunk"
