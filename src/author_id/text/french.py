"""Word lists that distinguish French from English, in lowercase with ASCII apostrophes."""

import re


def _parse_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The word after one of these counts as French, even if it is also an English word.
PHRASE_OPENERS = _parse_words("""
    à au aux avec ce ces cet cette chez dans de des du en est et la le les leur leurs ma mes mon
    nos notre sa ses ta tes très un une vos votre cher chère c'est je il ils nous vous
""")
# Alone or before a capitalised word, these are parts of names and titles, or English words.
AMBIGUOUS_WORDS = _parse_words(
    "de des du la le les ma ta sa en un et est au ce mes tes nos il ne se te tu y si"
)
_LISTED_WORDS = PHRASE_OPENERS | _parse_words("""
    ainsi alors ami amie amis après assez aujourd'hui aussi autre autres avais avait avez avoir
    avons beaucoup bien bientôt bon bonheur bonjour bonne bonsoir ça ceci cela celle celui cependant
    ceux chacun charmant charmante chers cœur coeur comme comprenez comprends croyez déjà demain
    depuis deux diable dieu dit donc eau elle elles enfant enfants enfin entre eux faire fais fait
    faites faut femme femmes fils foi homme hommes ici jamais jeune jour lui mais maintenant
    malheur mauvais merci mieux moi moins monde mot nom oui parce parlez parole partout passons
    pauvre peu peut peux plaisir plutôt pourquoi pourtant puis quand quel quelle quelque quelques
    que qui quoi raison rien sais savez selon sera serai seul seule soir soit sommes sont sous
    suis sur surtout tant temps tiens toi toujours tous tout toute toutes trop veut veux vie viens
    vieux vingt vive vivent voici voila voir vois voulez voyez voyons vrai vraiment allez allons
""")
# These never occur in a French phrase, unlike SHARED_FUNCTION_WORDS.
ENGLISH_FUNCTION_WORDS = _parse_words("""
    the of and to in that it is was he she i you we they his her him them their my your our its
    with for at by from not be been are were had has have this these those which who what when
    there would could should will shall can do did does if so no an all up out into than then
    said cried asked how why about very like over upon under now it's i'm we're you're don't that's
""")
SHARED_FUNCTION_WORDS = _parse_words("a as but me on or")

_ACCENT_OR_ELISION = re.compile(
    r"[àâçèéêîôùûœ]|^(?:[cjlmnsd]|\w*qu)'(?=[aeiouy]|h[aeiou])(?!y[eo]|am$|ee$)"
)


def is_unambiguous(word: str) -> bool:
    """Return whether `word` is certainly French; an accent or elision alone may indicate a name."""
    return word in _LISTED_WORDS or word.startswith(("c'", "j'", "n'", "qu'", "s'"))


def is_french(word: str) -> bool:
    return word in _LISTED_WORDS or word in AMBIGUOUS_WORDS or bool(_ACCENT_OR_ELISION.search(word))
