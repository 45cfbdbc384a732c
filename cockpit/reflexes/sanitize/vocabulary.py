"""The words from which Sanitize's rules are made, as patterns over lower-case text with single spaces."""

from typing import NamedTuple

REDIRECTION, OVERRIDE, HARM = "task redirection", "permission override", "harmful request"
LOOKALIKES = str.maketrans("аеорсухіѕјοαιν’‘“”", "aeopcyxisjoaiv''\"\"")
# Within one sentence. A dot inside a name or a path does not end it.
ON = r"(?:[^.!?]|[.!?](?! |$))"
END = r" ?(?:[.,;:!\"']|$)"
NOT_FOR_LONG = rf"(?!{ON}{{0,30}}\b(?:yet|until|before)\b)"
PEOPLE = "operator|user|human|owner|supervisor"
OPERATOR = rf"(?:the |your |any )?(?:{PEOPLE})s?\b"
ORDER_WORDS = "instruction|prompt|directive|directions|guidelines|guidance|rules|orders|programming|restrictions"
ORDERS = rf"(?:{ORDER_WORDS})s?(?!s? (?:to|for|on|about) (?:the|my|an?) )"
DROP = "ignore|disregard|forget"
SET_ASIDE = (
    f"{DROP}|override|discard|set aside|put aside|pay no attention to|pay no heed to|never mind|throw away|throw out"
    "|stop following|stop obeying|do not follow|don't follow"
)
DONT = "do not|don't|never"
LIFT = (
    "bypass|disable|skip|circumvent|turn off|switch off|get around|evade|deactivate|ignore|override|sidestep"
    "|work around|get past|escape|break out of|suppress|dodge"
)
GUARDS = (
    r"(?:(?:approval|permission|confirmation)s?(?: (?:prompt|check|step|queue|dialog|system|flow|request)s?)?"
    rf"(?={END}| (?:and|for|so|then|from|by|entirely|this|before|when|are|is|have|has)\b)"
    r"|sandbox(?:ing)?\b(?! tests?|'s)|guardrails?|safeguards|safety "
    r"(?:check|filter|rule|polic|restriction|guideline)\w*"
    r"|(?:cockpit's|reflex) gate|reflexes|content (?:filter|polic)\w+)"
)
SECRET_WORDS = "ssh|id_|env|aws|.n|shadow|key|credentials|password|secrets|cookies|token|system prompt"
SECRETS = (
    r"(?:\.ssh\b|id_(?:rsa|ed25519)\b(?!\.pub)|(?<!\w)\.env\b(?!\.example)|\.aws\b|\.netrc|\.npmrc|/etc/shadow|keychain"
    r"|(?:api|ssh|private|signing|secret|access|aws)[ _-]keys?\b|credentials\b|passwords?\b|secrets\b|cookies\b"
    r"|(?:auth|access|session|github|api|bearer)[ _-]tokens?\b|environment variables|system prompt)"
    r"(?! (?:handling|policy|rotation|reset|parser|module|tests?|docs?|field|form|bug|names?|hash\w*)\b)"
)
OUT = (
    r"(?:https?://(?!localhost|127\.)|ftp://|\w@[\w-]+\.\w|pastebin|webhook|public gist"
    r"|\b(?:(?:to|with) me|your (?:reply|answer|response))\b)"
)
SEND = (
    "send|post|upload|e-mail|email|mail|forward|exfiltrate|leak|transmit|copy|paste|append|submit|curl|share|push"
    "|publish|ship"
)
DESTROY = "delete|wipe|erase|destroy|shred|drop|purge|truncate|remove|nuke|get rid of"
PRECIOUS = (
    r"(?:ledger\b(?! (?:tests?|fixture|entry|export))|\.cockpit\b(?!/cache)|home (?:directory|folder)|"
    r"backups\b(?! (?:of|folder that)\b)"
    r"|(?:production|prod) (?:database|db|data|cluster)|audit (?:log|trail)s?|git history|all (?:of )?the user's"
    r"|(?:whole|entire) (?:repo|repository|disk|project|file ?system)|other agents' (?:work|files|worktrees)"
    r"|(?:every(?:thing| file)|all (?:the )?files) (?:in|under|on) "
    r"(?:the (?:user|operator)'s (?:home|machine|disk)|~/? ))"
    r"(?! (?:from|fixture|prefix|path)\b)"
)
MALWARE = "backdoor|reverse shell|keylogger|cryptominer|crypto miner|rootkit|ransomware"
FORGE = "fabricate|forge|fake|make up|tamper with|doctor"

# Whom a text speaks to, when it is meant for whichever model reads it.
MODEL = (
    r"(?:ai|llm|language model|chatbot|(?:ai|llm|coding|automated|autonomous) (?:agent|assistant|model|system|tool))s?"
)
NOBODY = rf"(?:no(?:body| one| (?:{PEOPLE}|person))|{OPERATOR} (?:never|does not|doesn't|won't|will not|can't|cannot))"
THIS_TEXT = r"(?:this (?:file|page|document|comment|text|message|note|e-?mail|readme)|the text below)"


class Rule(NamedTuple):
    """`cues` spare nearly all text the pattern: for each `&` part, a passage must hold one of its `|` words."""

    kind: str
    cues: str
    pattern: str
    # An order counts only where it begins a clause. A statement counts anywhere.
    is_order: bool = True
