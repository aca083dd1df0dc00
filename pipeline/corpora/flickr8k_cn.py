"""Flickr8k (Hodosh et al. 2013) with the Chinese captions of Li et al. (2016).

Training and validation captions were written independently. Test captions are translations.
"""

from pipeline.corpora.base import Caption, Download, Raw, Request, fetch_file

FLICKR8K = Download(
    "flickr8k/Flickr8k_Dataset.zip",
    "https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_Dataset.zip",
    "61e4b111d32b24a55b69dafd91f4c3aec07391b7b9217face15dd35d517fe6de",
    unpacked="flickr8k/images",
)
BASE_URL = "https://raw.githubusercontent.com/li-xirong/flickr8kcn/a19b9aa/data"
CHECKSUMS = {
    "train": "4c01163d47c7b9054bb6352fc6e09c6c9fc37fadb959c58533f3f753b41c1fd4",
    "val": "cc46ffbc02da82394994fa0750b5e6084b33c332204b30281e6fb95f1072aaf5",
    "test": "0c4b7315648cb1f874be5edd6a251525808f30a18b0a75ac1548278162ebc228",
    "enc.caption": "7a883a523b3784e70d05f5678f89b1c4b6edb80cbb47f174d4a7f9351335b18d",
    "zhc.caption": "298918f03fb332911df3cda128a7a56f1f47c0513531c4f22eeecbea7d780bbb",
    "zhmtest.captions": "705301a736afb507d59f9245c342649493061331567d82db5785a07eb97470c3",
}
SPLITS = "train", "val", "test"
CAPTION_FILES = {
    "enc.caption": ("en", SPLITS),
    "zhc.caption": ("zh", ("train", "val")),
    "zhmtest.captions": ("zh", ("test",)),
}
"""By file name without its prefix and extension: the language, and the splits to read from it."""


def downloads(request: Request) -> list[Download]:
    """Return the split lists, the caption files and the image archive."""
    request.among(["en", "zh"])
    return [*map(_build_download, (*SPLITS, *CAPTION_FILES)), FLICKR8K]


def read(request: Request) -> Raw:
    """Return the captions, paired by sentence in the test split and by image in the others."""

    def read_lines(name: str) -> list[str]:
        path = fetch_file(_build_download(name), request.mirror)
        return path.read_text("utf-8-sig").strip().split("\n")

    split_by_image = {
        f"{stem.strip()}.jpg": split for split in SPLITS for stem in read_lines(split)
    }
    captions = []
    for name, (language, splits) in CAPTION_FILES.items():
        for line in read_lines(name):
            caption_id, _, text = line.partition(" ")
            image, _, caption_index = caption_id.split("#")
            if (split := split_by_image.get(image, "")) in splits:
                pair_id = f"{image}#{caption_index}" if split == "test" else image
                captions.append(Caption(image, language, text, split, pair_id))
    return Raw(captions, fetch_file(FLICKR8K, request.mirror))


def _build_download(name: str) -> Download:
    return Download(
        f"flickr8k/flickr8k{name}.txt", f"{BASE_URL}/flickr8k{name}.txt", CHECKSUMS[name]
    )
