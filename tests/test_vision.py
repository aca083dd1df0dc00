from functools import partial

import numpy as np
import pytest
import timm
import torch
from image_files import encode_image, generate_noise_image

from emt_model import UserError
from emt_model.vision.backbone import Backbone
from emt_model.vision.backbone_names import resolve_backbone
from emt_model.vision.feature_store import FeatureStore, compute_digest
from emt_model.vision.preprocessing import Preprocessing
from emt_model.vision.resnet import WinogradConv2d, fuse_conv_batch_norm

DINOV2 = "vit_small_patch14_dinov2.lvd142m"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("timm/resnet50.tv_in1k", None), ("resnet50.tv_in1k", None)),
        (("hf-hub:timm/resnet18.a1_in1k", 96), ("resnet18.a1_in1k", 96)),
        (("resnet18", None), ("resnet18", None)),
        ((DINOV2, None), (DINOV2, 224)),
        ((DINOV2, 518), (DINOV2, 518)),
    ],
)
def test_backbone_name_and_size_are_resolved(arguments, expected):
    assert resolve_backbone(*arguments) == expected


@pytest.mark.parametrize(
    ("name", "size", "message"),
    [
        ("resnet50.tv_in1", None, r"Did you mean resnet50\.tv_in1k"),
        ("local-dir:weights", None, "no pretrained backbone"),
        ("", None, "no pretrained backbone"),
        (DINOV2, 100_000, r"features\.size is 100000"),
    ],
)
def test_invalid_backbone_is_rejected(name, size, message):
    with pytest.raises(UserError, match=message):
        resolve_backbone(name, size)


@pytest.mark.parametrize("crop_mode", ["center", "squash", "border"])
def test_crop_matches_timm(crop_mode):
    configs = ((name, timm.get_pretrained_cfg(name)) for name in timm.list_pretrained())
    name, config = next((name, config) for name, config in configs if config.crop_mode == crop_mode)
    data_config = timm.data.resolve_data_config({}, config.to_dict())
    image = generate_noise_image(0).resize((600, 300))
    expected = timm.data.create_transform(**data_config, normalize=False)(image).permute(1, 2, 0)
    crop = Preprocessing.from_backbone_name(name, None).crop_image(image)
    assert (crop.float() - expected).abs().mean() < (2 if crop_mode == "center" else 1e-6)


@pytest.fixture
def random_weights(monkeypatch):
    def create_without_weights(create_model, name, pretrained, **options):
        return create_model(name, **options)

    monkeypatch.setattr(timm, "create_model", partial(create_without_weights, timm.create_model))


@pytest.mark.parametrize(
    ("name", "size"),
    [("resnet50_clip.openai", 64), ("xcit_nano_12_p16_224", 64), ("levit_128s", 64), (DINOV2, 56)],
)
def test_fixed_size_backbone_accepts_another_size(name, size, random_weights):
    backbone = Backbone(name, size)
    features = backbone([backbone.crop_image(generate_noise_image(0))])
    assert features.ndim == 2 and features.isfinite().all()


def test_unsupported_size_is_named(random_weights):
    with pytest.raises(UserError, match=r"levit_128s does not accept a features\.size of 100"):
        Backbone("levit_128s", 100)


def test_features_match_torchvision_reference_resnet(backbone):
    from torchvision import models, transforms

    reference_network = models.resnet50().eval()
    reference_network.load_state_dict(
        timm.create_model("resnet50.tv_in1k", pretrained=True).state_dict()
    )
    reference_network.fc = torch.nn.Identity()
    crop = backbone.crop_image(generate_noise_image(0))
    pixels = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])(
        crop.permute(2, 0, 1) / 255
    )
    assert (
        torch.cosine_similarity(backbone([crop]).float(), reference_network(pixels[None])) > 0.999
    )


def test_stored_features_do_not_depend_on_insertion_order(backbone, tmp_path):
    files = [(f"{seed}.png", encode_image(generate_noise_image(seed))) for seed in range(11)]
    digests = [compute_digest(data) for _, data in files]
    bulk_store, incremental_store = FeatureStore(tmp_path / "a"), FeatureStore(tmp_path / "b")
    bulk_store.add_images(files, backbone)
    incremental_store.add_images(files[4:], backbone)
    assert incremental_store.list_digests() == set(digests[4:])
    incremental_store.add_images(files[:4], backbone)
    requested_digests = digests[::-1] + digests[:1]
    assert bulk_store.get_features(requested_digests).shape == (12, 2048)
    np.testing.assert_array_equal(
        bulk_store.get_features(requested_digests),
        incremental_store.get_features(requested_digests),
    )


@pytest.mark.parametrize("size", [(2, 2), (7, 7), (8, 13), (14, 5)])
def test_winograd_matches_direct_convolution(size):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Conv2d(5, 6, 3, padding=1), torch.randn(2, 5, *size)
    torch.testing.assert_close(WinogradConv2d(layer)(inputs), layer(inputs), atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["resnet18", "resnet26d", "seresnext26t_32x4d", "resnetblur18"])
def test_fusion_preserves_output_of_resnet_variants(name):
    torch.manual_seed(0)
    network, inputs = (
        timm.create_model(name, num_classes=0, zero_init_last=False),
        torch.randn(2, 3, 64, 64),
    )
    with torch.no_grad():
        network(inputs)  # updates the running statistics of the batch norms
        expected = network.eval()(inputs)
        fuse_conv_batch_norm(network, use_winograd=True)
        torch.testing.assert_close(network(inputs), expected, atol=1e-3, rtol=1e-3)
