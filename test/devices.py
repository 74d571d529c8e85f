"""Tests for `cuda` run wherever there is one."""

import pytest
import torch

GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason='no GPU')
DEVICES = ['cpu', pytest.param('cuda', marks=GPU)]
