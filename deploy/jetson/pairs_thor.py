_base_ = "../pairs_tensorrt-fp16.py"
