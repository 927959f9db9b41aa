# Table 3e: the distribution's parameters in place of a map.
_base_ = "../ssrt_r50_8xb2-150e_vcoco.py"

model = dict(
    support_generator=dict(
        spatial=dict(type="mmhri.SpatialParameters", distribution="bivariate"),
        aggregation=dict(type="mmhri.ConcatAggregation"),
    )
)
