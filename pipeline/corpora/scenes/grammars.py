"""Caption generators for four languages, each with its own agreement and word order."""

from collections.abc import Callable

from pipeline.corpora.scenes.drawing import Scene

# Each entry is German, French, Japanese. A noun has its gender, singular and plural; a French
# adjective has its masculine and feminine.
NOUNS = {
    "circle": ("m Kreis Kreise", "m cercle cercles", "円"),
    "square": ("n Quadrat Quadrate", "m carré carrés", "正方形"),
    "triangle": ("n Dreieck Dreiecke", "m triangle triangles", "三角形"),
    "star": ("m Stern Sterne", "f étoile étoiles", "星"),
    "cross": ("n Kreuz Kreuze", "f croix croix", "十字"),
    "ring": ("m Ring Ringe", "m anneau anneaux", "輪"),
    "heart": ("n Herz Herzen", "m cœur cœurs", "ハート"),
}
ADJECTIVES = {
    "": ("", " ", ""),
    "small": ("klein", "petit petite", "小さな"),
    "large": ("groß", "grand grande", "大きな"),
    "red": ("rot", "rouge rouge", "赤い"),
    "blue": ("blau", "bleu bleue", "青い"),
    "green": ("grün", "vert verte", "緑の"),
    "yellow": ("gelb", "jaune jaune", "黄色い"),
    "black": ("schwarz", "noir noire", "黒い"),
    "brown": ("braun", "brun brune", "茶色い"),
    "grey": ("grau", "gris grise", "灰色の"),
    "purple": ("violett", "violet violette", "紫の"),
}
POSITION_PHRASES = {
    "top": ("oben", "en haut", "上"),
    "bottom": ("unten", "en bas", "下"),
    "left": ("links", "à gauche", "左"),
    "right": ("rechts", "à droite", "右"),
}


def generate_english_caption(scene: Scene) -> str:
    """Return the English caption of `scene`.

    >>> generate_english_caption(Scene(2, "small", "red", "cross", "left"))
    'Two small red crosses are on the left.'
    """
    is_plural = scene.shape_count > 1
    noun = scene.shape + ("es" if scene.shape.endswith("s") else "s") * is_plural
    numeral = ["a", "two", "three", "four"][scene.shape_count - 1]
    words = [numeral, scene.size, scene.color, noun]
    if scene.position:
        preposition = "on" if scene.position in ("left", "right") else "at"
        words += ["are" if is_plural else "is", preposition, "the", scene.position]
    return _format_sentence(words)


def generate_german_caption(scene: Scene) -> str:
    """Return the German caption of `scene`.

    >>> generate_german_caption(Scene(1, "small", "red", "cross", "left"))
    'Links ist ein kleines rotes Kreuz.'
    """
    is_plural = scene.shape_count > 1
    gender, *noun_forms = NOUNS[scene.shape][0].split()
    ending = "e" if is_plural else {"m": "er", "n": "es"}[gender]
    adjectives = [ADJECTIVES[word][0] + ending for word in (scene.size, scene.color) if word]
    prefix = (
        [POSITION_PHRASES[scene.position][0], "sind" if is_plural else "ist"]
        if scene.position
        else []
    )
    numeral = ["ein", "zwei", "drei", "vier"][scene.shape_count - 1]
    return _format_sentence([*prefix, numeral, *adjectives, noun_forms[is_plural]])


def generate_french_caption(scene: Scene) -> str:
    """Return the French caption of `scene`.

    >>> generate_french_caption(Scene(2, "small", "grey", "star", "top"))
    'Deux petites étoiles grises sont en haut.'
    """
    is_plural = scene.shape_count > 1
    gender, *noun_forms = NOUNS[scene.shape][1].split()

    def inflect_adjective(adjective: str) -> str:
        word = ADJECTIVES[adjective][1].split(" ")[gender == "f"]
        return word.removesuffix("s") + "s" if word and is_plural else word

    numeral = ["une" if gender == "f" else "un", "deux", "trois", "quatre"][scene.shape_count - 1]
    predicate = (
        ["sont" if is_plural else "est", POSITION_PHRASES[scene.position][1]]
        if scene.position
        else []
    )
    return _format_sentence(
        [
            numeral,
            inflect_adjective(scene.size),
            noun_forms[is_plural],
            inflect_adjective(scene.color),
            *predicate,
        ]
    )


def generate_japanese_caption(scene: Scene) -> str:
    """Return the Japanese caption of `scene`.

    >>> generate_japanese_caption(Scene(2, "small", "red", "star", "left"))
    '左に小さな赤い星が二つある。'
    """
    noun_phrase = ADJECTIVES[scene.size][2] + ADJECTIVES[scene.color][2] + NOUNS[scene.shape][2]
    numeral = "一二三四"[scene.shape_count - 1] + "つ"
    if scene.position:
        return f"{POSITION_PHRASES[scene.position][2]}に{noun_phrase}が{numeral}ある。"
    return f"{numeral}の{noun_phrase}。"


def _format_sentence(words: list[str]) -> str:
    """Join the non-empty `words`, capitalize the first, and append a period."""
    text = " ".join(filter(None, words))
    return f"{text[0].upper()}{text[1:]}."


GRAMMARS: dict[str, Callable[[Scene], str]] = {
    "en": generate_english_caption,
    "de": generate_german_caption,
    "fr": generate_french_caption,
    "ja": generate_japanese_caption,
}
