"""Writes gru.json: PyTorch's outputs and gradients for a small bidirectional GRU."""
import json
from pathlib import Path

import torch


def flat(tensor: torch.Tensor) -> list[float]:
    return [float(f"{x:.8g}") for x in tensor.flatten().tolist()]


torch.manual_seed(0)
gru = torch.nn.GRU(input_size=3, hidden_size=5, bidirectional=True).double()
x, dh = torch.randn(6, 2, 3).double(), torch.randn(2, 2, 5).double()
_, h = gru(x)
(h * dh).sum().backward()
Path(__file__).with_suffix(".json").write_text(json.dumps({
    "x": flat(x), "dh": flat(dh), "h": flat(h),
    "weights": {name: flat(p) for name, p in gru.named_parameters()},
    "gradients": {name: flat(p.grad) for name, p in gru.named_parameters()},
}) + "\n")
