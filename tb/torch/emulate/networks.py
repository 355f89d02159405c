"""What the tests of tcgen05.torch share."""

import contextlib

import torch
from torch import nn

import tcgen05

GRAD_MODES = [contextlib.nullcontext, torch.no_grad, torch.inference_mode]


def direct(a, b, c=None, op="nvfp4", **keywords):
    """Call it outside `emulate`."""
    if c is not None:
        keywords.setdefault("alpha", 1)
    return torch.from_numpy(tcgen05.gemm(a, b, c, op=op, **keywords))


def through(layer, x, **keywords):
    return direct(x, layer.weight.T, layer.bias, **keywords)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList(nn.Sequential(nn.Linear(64, 64), nn.ReLU()) for _ in range(2))
        self.head = nn.Linear(64, 16, bias=False)

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return self.head(x)
