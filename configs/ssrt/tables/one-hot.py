# Table 3d: one-hot vectors.
_base_ = "../ssrt_r50_8xb2-150e_vcoco.py"

model = dict(support_generator=dict(sentences=dict(type="mmhri.OneHotSentences")))
