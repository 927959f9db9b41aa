# Table 3c: the number of candidates.
_base_ = "../ssrt_r50_8xb2-150e_vcoco.py"

model = dict(support_generator=dict(top_k=2))
