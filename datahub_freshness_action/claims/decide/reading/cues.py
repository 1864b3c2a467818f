"""Words that show that a statement is not a plain rule about every row."""

from datahub_freshness_action.claims.decide.reading.marks import any_word, pattern

# In "pay ex. bonus", "ex." is short for "excluding".
_FOR_EXAMPLE = r"e\.g\.?|eg|(?<!\w )ex[.:](?! (?:vat|gst|tax))|for example|for instance|such as"
EXAMPLES = pattern(
    rf",? \(?(?:{_FOR_EXAMPLE})(?!\w)(?:(?!, (?:in|with|never|always|stored) )[^)]){{0,400}}+\)?"
)
"""The examples that follow other words, to the end of their brackets or of their clause."""

_HEDGES = (
    r"typical(?:ly)?|usual(?:ly)?|general(?:ly)?|normally|mostly|most(?! recent)(?<!at most)|mainly"
    r"|often|commonly|common|sometimes|occasionally|rarely|seldom|almost|nearly|largely|primarily"
    r"|virtually|practically|essentially|more or less|nominally|rule of thumb|the bulk of|odds are"
    r"|probably|likely|possibly|perhaps|maybe|might|could|would|should|ideally|in theory"
    r"|supposed(?:ly)?"
    r"|expected to|intended to be|meant to be|assum(?:ed?|es|ing)|believed?|seems?|appears? to"
    r"|not necessarily|not always|not guaranteed|no guarantee|not enforced|unverified|tends? to"
    rf"|{_FOR_EXAMPLE}|examples?"
    r"|(?:earlier|older|previous|prior|past|next|future) "
    r"(?:releases?|versions?|loads?|extracts?|schemas?)"
    r"|originally(?! (?:lent|borrowed|billed|charged|ordered|paid|requested)\b)"
    r"|previously|formerly|historically|used to be|no longer|in the past|initially"
    r"|planned(?! (?:start|end|date|day|time|duration|departure|arrival)\b)|plans? to|eventually"
    r"|(?<!never )(?<!be )in (?:the )?future|todo|tbd|not true|false that|untrue"
    r"|reportedly|allegedly|presumably|apparently|according to|wrongly|incorrectly|mistakenly"
    r"|claim(?:s|ed) that|do not (?:assume|rely|expect)"
)
HEDGE = any_word(_HEDGES)
"""Hedges, examples, and talk of the past or the future."""

SETS_ASIDE = any_word(
    r"examples?|samples?|history|changelog|change log|deprecated|removed|dropped|renamed|legacy|old"
    r"|planned|roadmap|future|todo|proposed|previous(?:ly)?|former|related|see also|downstream"
    r"|issues?|expected|expectations|used by|consumers|not|never|exclud(?:es|ed)|myths?"
    r"|misconceptions?|wrong|out of scope|alerts?|alerting|anomalies|red flags"
)
"""In a heading, or the line before a list: what follows is not about this table as it is."""

FIRM = pattern(r"(?:(?:it )?is )?(?:never|always)\b")

OPEN_LIST = any_word(
    r"etc\.?|to name \w{1,5}|others|and so on|and more|among|the like|similar|any other|another"
    r"|something|more"
)

CONDITION = any_word(
    r"if|when|whenever|unless|except|excluding|until|once|provided|only for|apart from|other than"
    r"|otherwise|(?:as|so) long as|depending|within|per|for each|but|where (?:possible|available)"
)

LEADING_CONDITION = pattern(
    r"(?:if|when|whenever|where|unless|until|once|for|before|after|since|prior|during|within|among"
    r"|in|on|at|from|as of|as long as|with|without|except|excluding|apart|aside|other than|per"
    r"|to|by|use|filter|group|join|select|check|ensure|make sure|verify|suppose|imagine"
    r"|(?:starting|beginning) (?:with the|next)|going forward|effective from|outside|under the"
    r"|drop|pick|choose|consider|look at|\w{2,20} aside|barring|ignoring|assuming|provided|given"
    r"|otherwise|else|unlike|was|were|had|will|then|(?:every|each|any) ?time|wherever|as soon as"
    r"|only (?:if|when|for))\b(?:(?<=per)|(?<=within)|(?!-))"
)

HAS_A_VALUE = r"present|set|not null|known|populated|available|provided|reported|recorded"
"""After "if" or "when", these limit nothing, since a rule on values skips the nulls."""

TAKES_BACK = pattern(
    r"[,;]? ?(?:- |\()?(?:(?:but|and) )?(?:except|unless|apart from|aside from|other than"
    r"|excluding (?!tax|vat|fees|discounts|shipping|\()|save for|barring|ignoring"
    r"|with (?!no )[^,;]{0,80}\bexceptions?\b|(?<=, )[^,;]{1,60} (?:aside|excepted)$|however"
    r"|give or take|bar |so long as|to name |it (?:would|could|might) |\w{3,6} half\b"
    r"|although|though|provided|as long as|once|until|only (?:if|when|for|in|within|after|among)"
    rf"|if (?!any|{HAS_A_VALUE})|when (?!{HAS_A_VALUE})|at least for|within|per\b"
    r"|for (?!all\b|every\b|example|instance)"
    r"|in (?:most|theory|principle|general|the source)|not (?:always|guaranteed|enforced)|plus\b"
    r"|(?:usually|typically|mostly|generally|normally|ideally|probably|roughly)(?:$|[,;)])"
    r"|(?:before|after|since|as of|from) (?:\w{1,12} ){0,2}\d{4}"
    r"|(?<=, )that\b(?! (?:supports|feeds|powers|underpins|drives|serves))"
    r"|(?:together|along)(?! with (?:their|its) )"
    r"|in combination|combined with"
    r"|some of (?:them|which|whom)|jointly|(?:all |some |a few )?\w{1,20} ones\b"
    r"|or (?!null\b|empty\b|blank\b|missing\b)"
    r"|but (?!never|always|not unique|(?:can|may) be null|nullable|null\b))"
)
"""Straight after a statement, these limit it."""

DESCRIBES = pattern(
    r" (?:of|that|which|for the|to the|giving|holding|representing|identifying|containing|storing"
    r"|describing|pointing|counting|recording|showing|indicating|marking|listing|"
    r"(?:issued|assigned|generated|used|provided|supplied|taken|set"
    r"|measured|entered|created|captured|sent|received|computed|calculated|derived)\b)\b"
)
"""Straight after a noun, these go on to say what it is for."""
