# Table 3a: joined, not multiplied.
_base_ = "../ssrt_r50_8xb2-150e_vcoco.py"

model = dict(support_generator=dict(aggregation=dict(type="mmhri.ConcatAggregation")))
