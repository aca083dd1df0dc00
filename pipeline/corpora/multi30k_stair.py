"""German from Multi30k's Task 2 and Japanese from STAIR (Lee et al. 2018, appendix F).

The two corpora share no image, so there are no reference translations.
"""

from dataclasses import replace

from emt_model.errors import UserError
from pipeline.corpora import coco_stair, multi30k
from pipeline.corpora.base import Download, Raw, Request


def downloads(request: Request) -> list[Download]:
    """Return the files of both corpora."""
    if request.pictures == "wmt":
        raise UserError(
            "data.pictures=wmt does not apply to multi30k-stair: the WMT features do not cover "
            "COCO. Use flickr8k or flickr30k."
        )
    german_request, japanese_request = _split_request(request)
    return multi30k.downloads(german_request) + coco_stair.downloads(japanese_request)


def read(request: Request) -> Raw:
    """Return the German and Japanese captions, with the image sources of both corpora."""
    german_request, japanese_request = _split_request(request)
    flickr, coco = multi30k.read(german_request), coco_stair.read(japanese_request)
    captions = flickr.captions + [row for row in coco.captions if row.lang == "ja"]
    return Raw(captions, flickr.image_sources + coco.image_sources, flickr.get_image_name)


def _split_request(request: Request) -> tuple[Request, Request]:
    """Return the German request for Multi30k and the Japanese request for STAIR."""
    request.among(["de", "ja"])
    german_request = replace(request, corpus="multi30k-task2", languages=["de"])
    return german_request, replace(request, languages=["ja"])
