"""Inference optimizations for a ResNet that leave its features unchanged up to rounding."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

KERNEL_SIZE = 3
OUTPUT_TILE_SIZE = 4
INPUT_TILE_SIZE = OUTPUT_TILE_SIZE + KERNEL_SIZE - 1
INTERPOLATION_POINTS = 0, 1, -1, 2, -2
"""The finite points of Winograd's F(4x4, 3x3). Small magnitudes keep the rounding error low."""
MIN_WINOGRAD_CHANNELS = 128
"""With fewer input channels, the tile transforms cost more than the multiplications they save."""


def fuse_conv_batch_norm(network: nn.Module, use_winograd: bool) -> None:
    """Fuse each batch norm of `network` into the preceding convolution, in place.

    If `use_winograd` is true, also replace each eligible convolution with a `WinogradConv2d`.
    """
    for block in list(network.modules()):
        for (conv_name, conv), (norm_name, norm) in pairwise(list(block.named_children())):
            if type(conv) is nn.Conv2d and type(norm) is nn.BatchNorm2d:
                fused_conv = nn.utils.fuse_conv_bn_eval(conv, norm)
                is_eligible = use_winograd and WinogradConv2d.supports_layer(fused_conv)
                setattr(block, conv_name, WinogradConv2d(fused_conv) if is_eligible else fused_conv)
                setattr(block, norm_name, nn.Identity())


class WinogradConv2d(nn.Module):
    """A 3x3 convolution with a quarter of the multiplications (Lavin and Gray 2016).

    Filters and input tiles are treated as polynomials and evaluated at `INTERPOLATION_POINTS`,
    where convolution reduces to elementwise multiplication. It requires float32 precision.
    """

    @staticmethod
    def supports_layer(conv: nn.Conv2d) -> bool:
        """Return whether `conv` is a dense, size-preserving 3x3 layer with enough channels."""
        return (
            conv.stride == conv.padding == conv.dilation == (1, 1)
            and conv.groups == 1
            and conv.kernel_size == (KERNEL_SIZE, KERNEL_SIZE)
            and conv.in_channels >= MIN_WINOGRAD_CHANNELS
        )

    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.input_transform = _expand_to_2d(_build_evaluation_matrix(INPUT_TILE_SIZE).inverse().T)
        self.output_transform = _expand_to_2d(_build_evaluation_matrix(OUTPUT_TILE_SIZE).T)
        filter_transform = _expand_to_2d(_build_evaluation_matrix(KERNEL_SIZE))
        filters = conv.weight.detach().permute(2, 3, 1, 0).flatten(0, 1)
        self.transformed_filters = torch.tensordot(filter_transform, filters, 1)
        self.conv = conv

    def forward(self, inputs: Tensor) -> Tensor:
        """Convolve `inputs` of shape (batch, channels, height, width)."""
        batch_size, channel_count, height, width = inputs.shape
        tile_area, stride = INPUT_TILE_SIZE**2, OUTPUT_TILE_SIZE
        if height * width < tile_area:  # reading the larger filters would cost more than it saves
            return self.conv(inputs)
        padding = 0, 0, 1, 1 + -width % stride, 1, 1 + -height % stride
        padded = F.pad(inputs.permute(0, 2, 3, 1), padding)
        tiles = padded.unfold(1, INPUT_TILE_SIZE, stride).unfold(2, INPUT_TILE_SIZE, stride)
        tiles = tiles.permute(4, 5, 0, 1, 2, 3)
        transformed_tiles = self.input_transform @ tiles.reshape(tile_area, -1)
        products = transformed_tiles.view(tile_area, -1, channel_count) @ self.transformed_filters
        outputs = self.output_transform @ products.flatten(1)
        outputs = outputs.view(stride, stride, *tiles.shape[2:5], -1).permute(2, 3, 0, 4, 1, 5)
        outputs = outputs.reshape(batch_size, padded.size(1) - 2, padded.size(2) - 2, -1)
        return (outputs[:, :height, :width] + self.conv.bias).permute(0, 3, 1, 2)


def _build_evaluation_matrix(coefficient_count: int) -> Tensor:
    """Return the map from a polynomial's coefficients to its values at the points and infinity."""
    points = torch.tensor(INTERPOLATION_POINTS, dtype=torch.float64)
    vandermonde = torch.linalg.vander(points, N=coefficient_count)
    return torch.cat([vandermonde, torch.eye(coefficient_count)[-1:]])


def _expand_to_2d(transform: Tensor) -> Tensor:
    """Return the matrix that applies `transform` to the rows and columns of a flattened tile."""
    return torch.kron(transform.contiguous(), transform.contiguous()).float()
