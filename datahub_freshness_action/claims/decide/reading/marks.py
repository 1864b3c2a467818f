"""Brings a sentence into the one spelling that the rules are written for.

Every pattern in this package matches a bounded number of characters, and is tried a bounded number
of times at each place. That is what keeps reading linear.
"""

import re
from decimal import Decimal

# Inside quotes, letters stand in for spaces and punctuation, so that a quoted text is one word.
_PUNCTUATION = " ,;:()|!?"
_STAND_INS = "".join(chr(0xA000 + place) for place in range(len(_PUNCTUATION)))
_HIDE = str.maketrans(_PUNCTUATION, _STAND_INS)
_SHOW = str.maketrans(_STAND_INS, _PUNCTUATION)
_PLAIN = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019", "'"),
        **dict.fromkeys("\u201c\u201d", '"'),
        **dict.fromkeys("\u2010\u2011\u2013\u2212", "-"),
        **dict.fromkeys("\u200b\u2060\ufeff", ""),
        # These match ASCII letters when case is ignored, but do not turn into them.
        **dict(zip("\u017f\u212a\u0130\u0131", "skii", strict=True)),
        "\u2014": " - ",
        "\u2265": ">=",
        "\u2264": "<=",
        "\u2192": " -> ",
        "\u00d7": " x ",
        "\u2208": " in ",
        "\u2026": "...",
        "\u2022": "|",
        "\u00b7": "|",
    }
)


def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


def any_word(source: str) -> re.Pattern[str]:
    """Finds one of the alternatives as whole words, outside quotes."""
    return pattern(rf'(?<![\w`"-])(?:{source})(?![\w`"-])')


WORD = r"[^\W\d]\w{0,63}+"
QUOTED = r'(?:`[^` ]{1,120}+`|"[^" ]{1,120}+")'
NAME = rf"(?:{QUOTED}|{WORD}(?:\.{WORD}){{0,3}})"
NUMBER = (
    r"[-+]?[$€£]?(?:\d{1,3}(?:,\d{3}){1,5}(?!\d)|\d{1,18}+)(?:\.\d{1,12}+)?"
    r"(?: (?:thousand|million|billion)|[km](?!\w))?"
)
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
COUNT = rf"(?:{NUMBER}|(?:{'|'.join(_SMALL)})\b)"
ASIDE = r"\([^()]{0,400}+\)"
HERE = r"(?:(?: listed)? here| in (?:this|the) (?:table|dataset|model))?"
YEAR = r"(?:19|20)\d\d(?!\d)"

_SCALES = {"thousand": 10**3, "k": 10**3, "million": 10**6, "m": 10**6, "billion": 10**9}
_LINK = pattern(r"\[([^\[\]]{1,200}+)\]\([^() ]{1,400}+\)")
_DBT_REF = pattern(r"""`?(?:\{\{ ?)?\bref\(['"](\w{1,120}+)['"]\)(?: ?\}\})?`?""")
_EMPHASIS = pattern(r"\*\*|(?<![\w`])__|__(?![\w`])|</?(?:b|i|em|strong|p)>")
_ITALICS = pattern(r"(?<![\w*`])([*_])(\w[^*_]{0,80}+)\1(?![\w*`])")
_IN_QUOTES = pattern(r"""`([^`]{1,120}+)`|"([^"]{1,120}+)"|(?<!\w)'([^']{1,120}+)'(?!\w)""")
_NEEDS_NO_QUOTES = pattern(
    rf"(?:not )?null|true|false|{NUMBER}|\d{{4}}-\d\d-\d\d|y{{4}}-mm-dd|\[{NUMBER}, ?{NUMBER}\]"
    r"|(?:var)?char\(\d{1,6}\)|(?:decimal|numeric|number)\([\d, ]{1,8}\)"
)
_EXPRESSION = pattern(r"[<>=]| (?:in|is|between) [('\dn]|^\(|\w\(\w{1,64}\)")
_COMPARISON = pattern(r" ?(?<![-<>=!])(<=|>=|!=|<>|==?|<|>) ?")
_NEVER_EITHER = pattern(
    r"\b(?:never|neither) (null|missing|negative|duplicated|repeated) n?or "
    r"(null|negative|duplicated|repeated)\b"
)
_NO_EITHER = pattern(r"\bno (nulls|duplicates) or (nulls|duplicates)\b")
_HYPHENED_RANGE = pattern(r"(?<=\d)-to-(?=\d)")
_TAG = pattern(r"(?<![^ ])\[([a-z][a-z -]{1,40}+)\](?![^ .,;:])")
# A rule on values skips the nulls in any case.
_NULLS_ASIDE = pattern(
    r",? (\()?(?:(?:ignoring|excluding|apart from|except(?: for)?) nulls"
    r"|among (?:the )?non-null (?:values|rows))(?(1)\))(?=\.?$|[,;])"
)
_TRAILS_OFF = pattern(r",? ?\.{3}$")
_DBT_TEST = pattern(r"\baccepted_values(?=:)")
_A_THOUSAND = pattern(r"\ba(?= (?:thousand|million|billion)\b)")
_CONTRACTIONS = {
    **dict.fromkeys(("can't", "cant", "cannot", "won't"), "can not"),
    "n't": " not",
    "'ll": " will",
    "'re": " are",
    **{f"{word}'s": f"{word} is" for word in ("it", "here", "there", "that")},
}
_CONTRACTION = pattern(r"(?:\b(?:can'?t|cannot|won't|(?:it|t?here|that)'s)|n't|'ll|'re)\b")


def tidy(sentence: str) -> str:
    """No markup or closing stop, single spaces, and each quoted text as one word."""
    text = _DBT_REF.sub(r"`\1`", _LINK.sub(r"\1", sentence.translate(_PLAIN)))
    text = _ITALICS.sub(r"\2", _EMPHASIS.sub("", text))
    text = _IN_QUOTES.sub(_as_one_word, " ".join(text.split()))
    text = _NEVER_EITHER.sub(r"never \1 and never \2", _CONTRACTION.sub(_spelt_out, text))
    text = _HYPHENED_RANGE.sub(" to ", _NO_EITHER.sub(r"no \1 and no \2", text))
    text = _DBT_TEST.sub("accepted values", _A_THOUSAND.sub("1", text))
    text = _TAG.sub(r"(\1)", _TRAILS_OFF.sub(", etc", _NULLS_ASIDE.sub("", text)))
    return " ".join(_COMPARISON.sub(r" \1 ", text).split()).replace("( ", "(").rstrip(".! ")


def changed_by_tidying(text: str) -> list[str]:
    """Quoted texts as they were typed, where `tidy` makes a dash plain or drops a hidden mark."""
    typed = map("".join, _IN_QUOTES.findall(text))
    return [each for each in typed if each.translate(_PLAIN) != each]


def _spelt_out(found: re.Match[str]) -> str:
    return _CONTRACTIONS[found[0].lower()]


def _as_one_word(found: re.Match[str]) -> str:
    inner = found[1] or found[2] or found[3]
    if found[1] and _EXPRESSION.search(inner):
        return _IN_QUOTES.sub(_as_one_word, inner)
    # American style puts the sentence's comma or stop inside the quotes.
    after = inner[-1] if found[2] and len(inner) > 1 and inner[-1] in ",." else ""
    inner = inner.removesuffix(after).strip("'\"") or inner
    if found[1] and _NEEDS_NO_QUOTES.fullmatch(inner):
        return inner
    mark = "`" if found[1] else '"'
    return f"{mark}{inner.translate(_HIDE)}{mark}{after}"


def is_quoted(word: str) -> bool:
    return word[:1] in ("`", '"')


def bare(word: str) -> str:
    """A name or a value as it was written, without its quotes."""
    return word.strip('`"').translate(_SHOW)


def number(text: str) -> Decimal:
    """The value of what `COUNT` matched."""
    text = text.lower()
    if text in _SMALL:
        return Decimal(_SMALL.index(text))
    digits = text.rstrip("abcdefghijklmnopqrstuvwxyz ")
    scale = _SCALES.get(text[len(digits) :].strip(), 1)
    return Decimal("".join(char for char in digits if char not in ",$€£")) * scale
