# A config outside the package that fills one of SSRT's slots from own_component.py.
_base_ = "mmhri::ssrt/ssrt_r50_8xb2-150e_vcoco-mini.py"

custom_imports = dict(imports=["own_component"])
model = dict(support_generator=dict(aggregation=dict(type="SumAggregation")))
