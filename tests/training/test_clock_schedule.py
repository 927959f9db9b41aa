from types import SimpleNamespace

import pytest
import torch
from mmengine.model import BaseModel
from mmengine.runner import Runner

from mmhri.engine import clock


class OneSecondSteps(BaseModel):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))
        self.weights = []

    def forward(self, inputs, mode):
        self.weights.append(self.weight.item())
        return dict(loss=-self.weight.sum())  # so each step of SGD adds its learning rate


@pytest.mark.parametrize(("seconds", "max_iters", "steps"), [(4, 1000, 5), (None, 4, 4)])
def test_the_rate_falls_to_zero_at_the_earlier_end(
    tmp_path, monkeypatch, seconds, max_iters, steps
):
    model = OneSecondSteps()
    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: len(model.weights)))
    Runner(
        model,
        str(tmp_path),
        train_dataloader=torch.utils.data.DataLoader([dict(inputs=0)] * 8),
        train_cfg=dict(by_epoch=False, max_iters=max_iters),
        optim_wrapper=dict(optimizer=dict(type="SGD", lr=1.0)),
        custom_hooks=[clock.ClockScheduleHook(seconds, warm_up_steps=2)],
        default_hooks=dict(checkpoint=dict(type="CheckpointHook", by_epoch=False, interval=999)),
    ).train()
    assert model.weights[:4] == pytest.approx([0, 0.5, 0.5 + 0.75, 0.5 + 0.75 + 0.5])
    assert model.weight.item() == pytest.approx(2.0)
    assert [path.name for path in tmp_path.glob("*.pth")] == [f"iter_{steps}.pth"]
