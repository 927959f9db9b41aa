# Table 3b: CLIP picks the candidates.
_base_ = "../ssrt_r50_8xb2-150e_vcoco.py"

model = dict(support_generator=dict(candidates=dict(type="mmhri.RetrievedCandidates"), loss=None))
