# Table IV: both attentions, and intermediate supervision of GSA.
_base_ = "../aganet_1xb256-60e_msrc12.py"

model = dict(gsa_head=_base_.model.cls_head)
