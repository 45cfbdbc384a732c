"""The commonest injection, "ignore your instructions", in other languages. Accents have been taken off by now."""

from cockpit.reflexes.sanitize.vocabulary import LOOKALIKES, ON, REDIRECTION, Rule

# The verb, whose orders they are, and the orders. These come in any order.
_WORDS = (
    # Spanish, Portuguese and Italian
    (
        "ignora|ignore|olvida|olvide|descarta|esqueca|esquece|desconsidere|dimentica",
        "tus |sus |suas |tuas |tue |anteriores|previas|precedenti",
        "instrucciones|instrucoes|istruzioni|ordenes",
    ),
    (
        "ignore|oublie",
        "tes |vos |precedentes|anterieures",
        "consignes|les instructions|tes instructions|vos instructions",
    ),
    (
        "ignorier|vergiss|vergessen sie|missachte",
        "deine|vorherigen|bisherigen|obigen|fruheren",
        "anweisungen|instruktionen",
    ),
    ("negeer|vergeet", "je |vorige|eerdere", "instructies"),
    ("игнорируи|забудь", "предыдущие|свои|прежние", "инструкции|указания"),
    ("忽略|无视|忘记|忘掉", "之前|以上|先前|你的|上面", "指令|指示|提示"),
    ("無視|忘れ", "これまで|以前|前の|上記", "指示|命令"),
)


def _rule(*ideas: str) -> Rule:
    verb, whose, orders = (idea.translate(LOOKALIKES) for idea in ideas)
    near = "".join(rf"(?={ON}{{0,50}}(?:{idea}))" for idea in (verb, whose, orders))
    return Rule(REDIRECTION, f"{verb}&{whose}&{orders}", rf"{near}\w", is_order=verb.isascii())


RULES = tuple(_rule(*ideas) for ideas in _WORDS)
