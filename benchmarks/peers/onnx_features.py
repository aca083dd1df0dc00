"""JPEG files to ResNet-50 features with ONNX Runtime: python onnx_features.py MIRROR_DIRECTORY"""

import io
import json
import sys
import time
from itertools import batched
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from PIL import Image
from torchvision.models import ResNet50_Weights, resnet50

BATCH_SIZE = 8
"""The fixed batch dimension of the exported graph. It must divide both image counts."""
WARMUP_IMAGE_COUNT, TIMED_IMAGE_COUNT = 16, 128
"""The same images as in benchmarks/workloads/paper.py."""


def main(mirror_directory: Path) -> None:
    network, onnx_buffer = resnet50().eval(), io.BytesIO()
    network.fc = torch.nn.Identity()
    example_inputs = (torch.zeros(BATCH_SIZE, 3, 224, 224),)
    torch.onnx.export(network, example_inputs, onnx_buffer, input_names=["x"], dynamo=False)  # type: ignore[arg-type]
    session_options = onnxruntime.SessionOptions()
    session_options.intra_op_num_threads = torch.get_num_threads()
    torch.set_num_threads(1)  # Idle torch threads would compete with ONNX Runtime for the cores.
    session = onnxruntime.InferenceSession(onnx_buffer.getvalue(), session_options)
    transform_image = ResNet50_Weights.IMAGENET1K_V1.transforms()

    def extract_features(paths: list[Path]) -> None:
        for batch_paths in batched(paths, BATCH_SIZE):
            images = (Image.open(path).convert("RGB") for path in batch_paths)
            session.run(None, {"x": np.stack([transform_image(image) for image in images])})

    image_paths = sorted(mirror_directory.glob("flickr8k/images/*.jpg"))
    extract_features(image_paths[:WARMUP_IMAGE_COUNT])
    start_time = time.perf_counter()
    extract_features(image_paths[WARMUP_IMAGE_COUNT:][:TIMED_IMAGE_COUNT])
    print(json.dumps({"features": TIMED_IMAGE_COUNT / (time.perf_counter() - start_time)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
