_base_ = ["../_base_/default_runtime.py", "../_base_/ssrt_r50.py", "../_base_/vcoco_mini_150e.py"]
