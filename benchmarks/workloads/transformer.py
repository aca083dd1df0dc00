"""In a prepared project, train `transformer` to a validation BLEU threshold and save it:
python -m benchmarks.workloads.transformer BLEU_THRESHOLD

It uses the default learning-rate schedule, which the `train` stage would run to completion.
"""

import sys
from contextlib import suppress
from dataclasses import replace

import torch

from emt_model.data.corpus import Corpus
from emt_model.inference.decoding_options import SearchParameters
from emt_model.nn.device import select_device
from emt_model.systems.model import Model, save_model
from emt_model.systems.seq2seq.transformer import Settings, Transformer
from emt_model.text.truecasing import Truecaser
from emt_model.training.phase import Metrics
from emt_model.training.trainer import run_training_phase
from pipeline.support import paths
from pipeline.support.loading import PipelineData

MODEL_DIRECTORY = paths.MODELS_DIRECTORY / "benchmark"


class ThresholdReachedError(Exception):
    """Exits the trainer while the model still has the weights that were validated."""


def main(bleu_threshold: float) -> None:
    data, settings = PipelineData(load_features=False), Settings.model_validate({"sources": ["en"]})
    corpus = Corpus(data.load_captions("parallel"), data.load_captions("val"), data.features)
    torch.manual_seed(settings.seed)
    vocabularies = Transformer.learn_vocabularies(settings, corpus)
    system = Transformer(settings, vocabularies, corpus.features.size(1)).to(select_device())
    system.prepare(corpus)
    (phase,) = system.build_training_phases(corpus)

    def compute_validation_metrics() -> Metrics:
        metrics = phase.compute_validation_metrics()
        print(f"bleu: {metrics['bleu']:.2f}", flush=True)
        if metrics["bleu"] >= bleu_threshold:
            raise ThresholdReachedError
        return metrics

    with suppress(ThresholdReachedError):
        run_training_phase(
            system, replace(phase, compute_validation_metrics=compute_validation_metrics)
        )
    decoding = system.decoding[phase.name]
    system.decoding[phase.name] = replace(decoding, options=SearchParameters(beam_size=5))
    truecasers = dict.fromkeys(vocabularies, Truecaser({}))
    save_model(Model("transformer", system, truecasers), MODEL_DIRECTORY)


if __name__ == "__main__":
    main(float(sys.argv[1]))
