# Table IV: GSA alone.
_base_ = "../aganet_1xb256-60e_msrc12.py"

model = dict(backbone=dict(lsta=None))
