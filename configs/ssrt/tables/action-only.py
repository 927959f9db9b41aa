# Table 3b: the sentences leave out the object.
_base_ = "../ssrt_r50_8xb2-150e_vcoco.py"

model = dict(support_generator=dict(phrasing=dict(type="mmhri.ActionPhrasing")))
