# Tables II and IV: base-AGANet.
_base_ = "../aganet_1xb256-60e_msrc12.py"

model = dict(backbone=dict(lsta=None, gsa=None))
