# Table 3d: GloVe vectors.
_base_ = "../ssrt_r50_8xb2-150e_vcoco.py"

model = dict(
    support_generator=dict(
        sentences=dict(type="mmhri.GloVeSentences", path=_base_.data_root + "/glove.6B.300d.txt")
    )
)
