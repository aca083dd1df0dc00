"""The languages of Multi30k's Task 1: the repository and the origin of each translation."""

from typing import NamedTuple

MULTI30K_URL = (
    "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a"
)
MMT_DATASETS_URL = (
    "https://raw.githubusercontent.com/Turghuns/MMT-datasets/"
    "0e32be2ad42e653a3f7f8b40abb040dede290d9c"
)


class Task1Language(NamedTuple):
    """The files of one language, which are line-aligned with the English ones."""

    origin: str = ""
    """For the report: how the captions were made. Empty for the three original languages."""
    mmt_path_template: str = ""
    """The path in MMT-datasets, with `{}` for the file stem. Empty for multi30k/dataset."""
    has_2017_test_sets: bool = True


_HUMAN_TRANSLATIONS = "human translations of the English ones (Tayir et al. 2024)"
_MACHINE_TRANSLATIONS = (
    "machine translations of the English ones, by NLLB-200 (Tayir et al. 2024), so scores against "
    "them measure agreement with that system"
)
TASK1_LANGUAGES = {
    "en": Task1Language(),
    "de": Task1Language(),
    "fr": Task1Language(),
    "cs": Task1Language(
        "the translations of the WMT18 shared task (Barrault et al. 2018)", has_2017_test_sets=False
    ),
    "ja": Task1Language(_MACHINE_TRANSLATIONS, "multi30k/japanese/{}.jp.gz"),
    "tr": Task1Language(_MACHINE_TRANSLATIONS, "multi30k/turkish/{}.tr.gz"),
    "ug": Task1Language(_HUMAN_TRANSLATIONS, "multi30k/uyghur/{}.uy.gz"),
    "uk": Task1Language(
        "machine translations of the English ones, post-edited by people (Saichyshyna et al. 2023)",
        "multi30k/ukrainian/{}.uk.gz",
    ),
    "zh": Task1Language(_HUMAN_TRANSLATIONS, "multi30k/chinese/{}.zh.gz"),
}
