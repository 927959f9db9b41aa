# Table 3e: maps drawn from one four-dimensional Gaussian.
_base_ = "../ssrt_r50_8xb2-150e_vcoco.py"

model = dict(support_generator=dict(spatial=dict(distribution="multivariate")))
