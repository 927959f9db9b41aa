# As the default model runs on CPUs, in any back end: the ResNet in INT8 from its pooling onward.
_base_ = "pairs_onnxruntime.py"

precision = "int8"
int8_throughout = "/backbone/(layer|maxpool)"
