# The true pairs are the candidates, in testing too: the most that a sampler could give.
_base_ = "ssrt_r50-frozen_1xb8-8e_vcoco-mini.py"

model = dict(
    support_generator=dict(candidates=dict(_delete_=True, type="mmhri.OracleCandidates"), loss=None)
)
