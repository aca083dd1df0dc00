"""Reading PyTorch's pre-zip format without PyTorch's loader."""

from collections import OrderedDict

import numpy as np
import pytest
import torch

from pipeline.corpora.legacy_tensors import read_legacy_tensors


def test_views_and_dtypes_match_the_saved_tensors(tmp_path):
    matrix = torch.arange(12.0).reshape(3, 4)
    tensors = OrderedDict(
        a=matrix, b=matrix.T, c=matrix[1:, 2:], d=matrix.half(), e=matrix.double()
    )
    torch.save(tensors, tmp_path / "a.pt", _use_new_zipfile_serialization=False)
    arrays = read_legacy_tensors(tmp_path / "a.pt")
    for key, tensor in tensors.items():
        np.testing.assert_array_equal(arrays[key], tensor.numpy(), strict=True)


class EarlyTensor:
    """Pickles as a tensor class with a state tuple, as early versions of PyTorch did."""

    def __init__(self, shape):
        self.shape = shape

    def __reduce__(self):
        return torch.FloatTensor, (), (torch.arange(6.0)._typed_storage(), 0, self.shape, (3, 1))


def test_early_tensor_state_is_read_within_its_storage(tmp_path):
    torch.save({0: EarlyTensor((2, 3))}, tmp_path / "a.pt", _use_new_zipfile_serialization=False)
    assert read_legacy_tensors(tmp_path / "a.pt")[0].tolist() == [[0, 1, 2], [3, 4, 5]]
    torch.save({0: EarlyTensor((9, 3))}, tmp_path / "a.pt", _use_new_zipfile_serialization=False)
    with pytest.raises(ValueError, match="buffer"):
        read_legacy_tensors(tmp_path / "a.pt")
