import pytest
import torch

from mmhri.engine import optimizers


@pytest.mark.parametrize("native", [True, False])
def test_muon_takes_bfloat16_only_where_it_is_native(monkeypatch, native):
    monkeypatch.setattr(optimizers, "has_bfloat16", lambda device: native)
    torch.manual_seed(0)
    weight = torch.nn.Parameter(torch.zeros(16, 16))
    weight.grad = torch.randn(16, 16)
    # With no scaling, the weight becomes the update as it was computed.
    optimizers.TimmMuon([weight], lr=1.0, weight_decay=0.0, adjust_lr_fn="original").step()
    assert (weight * weight.grad).sum() < 0
    assert torch.equal(weight, weight.bfloat16().float()) == native
