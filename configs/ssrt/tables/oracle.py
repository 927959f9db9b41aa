# Table 3b: the true pairs are the candidates, in testing too.
_base_ = "../ssrt_r50_8xb2-150e_vcoco.py"

model = dict(support_generator=dict(candidates=dict(type="mmhri.OracleCandidates"), loss=None))
