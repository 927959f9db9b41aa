_base_ = ["../_base_/default_runtime.py", "../_base_/ssrt_r50.py", "../_base_/vcoco_mini_150e.py"]

runner_type = "mmhri.HOIRunner"
total_batch_size = 16  # the paper's, on any number of GPUs
