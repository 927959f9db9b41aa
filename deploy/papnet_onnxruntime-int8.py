# The float32 graphs stay beside the INT8 ones, which `--backend auto` runs on a CPU with VNNI.
_base_ = "papnet_onnxruntime.py"

precision = "int8"
int8_layers = r"/(stem|stages|neck)"  # not the heads, nor the layer that reads the depth
