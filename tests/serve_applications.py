"""The application of `emt serve` around a scripted translator."""

from contextlib import closing, contextmanager

from scripted_translators import build_translator

from emt_model.server.serve.service import TranslationService

SUBTITLES = "1\n00:00:01,000 --> 00:00:02,000\nThe <i>goat</i> eats.\n"
TABLE = "id,title,note\n1,The lamp,The goat\n"


@contextmanager
def open_service(glossary_path):
    """Yield a service whose second-best translation of a sentence lacks the first word."""
    translator = build_translator()
    system, translate_best = translator.model.system, translator.model.system.translate

    def translate(sentences, direction, image_features, options):
        return [
            [
                best,
                best._replace(
                    words=best.words[1:],
                    score=-2.0,
                    log_probs=best.log_probs[1:],
                    alignment=best.alignment[1:],
                ),
            ][: options.n_best]
            for [best] in translate_best(sentences, direction, image_features, options)
        ]

    system.translate = translate
    with closing(TranslationService(translator, [glossary_path])) as service:
        yield service
