# The float32 graphs stay beside the INT8 ones, which `--backend auto` runs on an x86 CPU.
_base_ = "people_onnxruntime.py"

precision = "int8"
int8_layers = r"/(stem|stages|neck|blocks|laterals|lifts)"  # not the heads, which give positions
