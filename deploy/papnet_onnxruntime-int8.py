# The float32 graphs stay beside the INT8 ones, which `--backend auto` runs on an x86 CPU.
_base_ = "papnet_onnxruntime.py"

precision = "int8"
# Not the heads, nor the stems: rounding those doubles the error and saves almost no time.
int8_layers = r"/(stages|neck)"
