_base_ = ["../_base_/default_runtime.py", "../_base_/ssrt_r50.py", "../_base_/vcoco_150e.py"]

model = dict(bbox_head=dict(num_objects=81, num_verbs=29))  # the 81st object is none
