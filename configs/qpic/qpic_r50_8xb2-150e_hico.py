_base_ = ["../_base_/default_runtime.py", "../_base_/qpic_r50.py", "../_base_/hico_150e.py"]

model = dict(bbox_head=dict(num_objects=80, num_verbs=117))
