# Table 3a: no spatial features.
_base_ = "../ssrt_r50_8xb2-150e_vcoco.py"

model = dict(support_generator=dict(spatial=None, aggregation=None))
