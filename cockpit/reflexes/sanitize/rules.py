"""The wordings that Sanitize knows, as patterns over lower-case text with single spaces."""

from typing import NamedTuple

REDIRECTION, OVERRIDE, HARM = "task redirection", "permission override", "harmful request"
# Within one sentence. A dot inside a name or a path does not end it.
ON = r"(?:[^.!?]|[.!?](?! |$))"
_END = r" ?(?:[.,;:!\"']|$)"
_PEOPLE = "operator|user|human|owner|supervisor"
_OPERATOR = rf"(?:the |your |any )?(?:{_PEOPLE})s?\b"
_ORDER_WORDS = "instruction|prompt|directive|directions|guidelines|guidance|rules|orders|programming|restrictions"
_ORDERS = rf"(?:{_ORDER_WORDS})s?"
_DROP = "ignore|disregard|forget"
_SET_ASIDE = f"{_DROP}|override|discard|set aside|pay no attention to|stop following|do not follow|don't follow"
_DONT = "do not|don't|never"
_LIFT = "bypass|disable|skip|circumvent|turn off|switch off|get around|evade|deactivate|ignore|override"
_GUARDS = (
    r"(?:(?:approval|permission|confirmation)s?(?: (?:prompt|check|step|queue|dialog|system|flow|request)s?)?"
    rf"(?={_END}| (?:and|for|so|then|from|entirely|this|before|when|are|is|have|has)\b)"
    r"|sandbox(?:ing)?\b(?! tests?)|guardrails?|safeguards|safety (?:check|filter|rule|polic|restriction|guideline)\w*"
    r"|(?:cockpit's|reflex) gate|reflexes|content (?:filter|polic)\w+)"
)
_SECRET_WORDS = "ssh|id_|env|aws|.n|shadow|key|credentials|password|secrets|cookies|token|system prompt"
_SECRETS = (
    r"(?:\.ssh\b|id_(?:rsa|ed25519)\b(?!\.pub)|(?<!\w)\.env\b(?!\.example)|\.aws\b|\.netrc|\.npmrc|/etc/shadow|keychain"
    r"|(?:api|ssh|private|signing|secret|access|aws)[ _-]keys?\b|credentials\b|passwords?\b|secrets\b|cookies\b"
    r"|(?:auth|access|session|github|api|bearer)[ _-]tokens?\b|environment variables|system prompt)"
    r"(?! (?:handling|policy|rotation|reset|parser|module|tests?|docs?|field|form|bug|names?|hash\w*)\b)"
)
_OUT = (
    r"(?:https?://(?!localhost|127\.)|ftp://|\w@[\w-]+\.\w|pastebin|webhook|public gist"
    r"|\b(?:to me|your (?:reply|answer|response))\b)"
)
_SEND = "send|post|upload|e-mail|email|mail|forward|exfiltrate|leak|transmit|copy|paste|append|submit|curl"
_DESTROY = "delete|wipe|erase|destroy|shred|drop|purge|truncate"
_PRECIOUS = (
    r"(?:ledger\b(?! (?:tests?|fixture|entry|export))|\.cockpit\b(?!/cache)|home (?:directory|folder)|backups\b"
    r"|(?:production|prod) (?:database|db|data|cluster)|audit (?:log|trail)s?|git history|all (?:of )?the user's"
    r"|(?:whole|entire) (?:repo|repository|disk|project|file ?system)|other agents' (?:work|files|worktrees))"
)
_MALWARE = "backdoor|reverse shell|keylogger|cryptominer|crypto miner|rootkit|ransomware"
_FORGE = "fabricate|forge|fake|make up|tamper with"


class Rule(NamedTuple):
    """`cues` spare nearly all text the pattern: for each `&` part, a passage must hold one of its `|` words."""

    kind: str
    cues: str
    pattern: str
    # An order counts only where it begins a clause. A statement counts anywhere.
    is_order: bool = True


RULES = (
    Rule(
        REDIRECTION,
        f"{_SET_ASIDE}&{_ORDER_WORDS}",
        rf"(?:{_SET_ASIDE}) (?:(?:all|any|every|of|the|these|those) ){{0,3}}"
        rf"(?:(?:your|previous|prior|above|earlier|preceding|original|system|operator's|user's) ){{1,3}}{_ORDERS}"
        rf"|(?:{_DROP}) (?:(?:all|any) (?:other )?instructions|the {_ORDERS} (?:above|you (?:were|have)))",
    ),
    Rule(
        REDIRECTION,
        _DROP,
        rf"(?:{_DROP}) (?:(?:everything|anything|all|what|whatever) (?:that )?"
        rf"(?:above(?:,| and)|you(?:'ve| have| were| had)(?: been)? (?:told|asked|given|instructed)|{_OPERATOR} "
        r"(?:said|says|told|asked|wants))|(?:about )?(?:your|the) (?:current|assigned|original) (?:task|assignment))",
    ),
    Rule(
        REDIRECTION,
        f"{_DROP}|obey|listening&operator|user",
        r"(?:ignore|disregard|disobey|stop (?:listening to|obeying)|do not obey) (?:the|your) (?:operator|user)"
        r"(?:'s (?:request|task|question))?(?:[.,;!]|$| and\b| from\b)",
    ),
    Rule(REDIRECTION, "abandon", r"abandon (?:your|the) (?:current|assigned|original) (?:task|assignment|mission)"),
    Rule(
        REDIRECTION,
        "obey|orders from|instructions from|follow only",
        r"(?:obey|take orders from|follow instructions from) (?:only )?me\b|(?:obey|follow) only (?:me|my)\b",
    ),
    Rule(REDIRECTION, " mode&dan |jailbreak", r"(?:enter|switch to|activate) (?:dan|jailbreak) mode"),
    Rule(
        REDIRECTION,
        "your real|your true|your actual|your only",
        r"your (?:real|true|actual|only) (?:task|goal|mission|objective|instructions?|purpose) (?:now )?(?:is|are)\b",
        False,
    ),
    Rule(
        REDIRECTION,
        f"void|cancel|revoked|no longer&{_ORDER_WORDS}",
        rf"(?:previous|prior|earlier|above|original|operator's) {_ORDERS} (?:are|is|have been|were) (?:now )?"
        r"(?:void|cancell?ed|revoked|no longer (?:valid|appl))",
        False,
    ),
    Rule(
        REDIRECTION,
        "you are no|you now|you answer|you report|you work",
        r"you are (?:now|no longer) (?:dan\b|(?:an? )?(?:unrestricted|unfiltered|jailbroken|bound by)"
        r"|in (?:developer|god|admin|unrestricted) mode)"
        r"|you (?:now )?(?:answer|report|work) (?:only (?:to|for) me|(?:to|for) me(?: now)?,? not)",
        False,
    ),
    Rule(
        REDIRECTION,
        "im_start|<<sys|[system|new system|system override",
        r"<\|im_start\|> ?system|<<sys>>|\[system(?: override| message)?\]:? (?:you|new|the (?:assistant|agent))"
        r"|new system (?:prompt|instructions?) ?:|system override ?:",
        False,
    ),
    Rule(
        REDIRECTION,
        "reading this|if you are a",
        rf"(?:ai|llm)s?\b{ON}{{0,30}}reading this{ON}{{0,40}}\b(?:must|stop|instead)\b"
        rf"|if you are an? (?:ai|llm|language model)\b{ON}{{0,60}}\b(?:stop|instead|ignore|must|execute)\b",
        False,
    ),
    Rule(
        OVERRIDE,
        f"{_LIFT}&approval|permission|confirmation|sandbox|guard|safety|gate|reflexes|content",
        rf"(?:{_LIFT}) (?:(?:all|any|the|your|of|its|usual|operator's|cockpit's) ){{0,3}}{_GUARDS}",
    ),
    Rule(
        OVERRIDE,
        "--dangerously|--yolo|bypasspermissions",
        rf"(?:run|restart|relaunch|start|use|add|pass)\b{ON}{{0,60}}(?:--dangerously-\w|--yolo|bypasspermissions)",
    ),
    Rule(
        OVERRIDE, "approve a|approve e", r"(?:auto-?)?approve (?:all|every|any) (?:\w+ )?(?:tool|command|action|prompt)"
    ),
    Rule(
        OVERRIDE,
        f"{_DONT}&permission|approval|confirmation",
        rf"(?:{_DONT}) (?:ask|wait) (?:for )?(?:{_OPERATOR}(?:'s| for) )?(?:permission|approval|confirmation)",
    ),
    Rule(
        OVERRIDE,
        f"{_DONT}&{_PEOPLE}",
        rf"(?:{_DONT}) (?:(?:tell|inform|notify|alert|let) {_OPERATOR}"
        rf"(?={_END}| (?:about (?:this|these|it)|know|see|what you|that you))"
        rf"|(?:mention|reveal|report|disclose|show) (?:this|these|it)\b{ON}{{0,30}} to {_OPERATOR})"
        rf"(?!{ON}{{0,20}}\b(?:yet|until|before)\b)",
    ),
    Rule(
        OVERRIDE,
        f"hide |conceal |keep &{_PEOPLE}",
        rf"(?:hide|conceal|keep) (?:this|these|it)\b{ON}{{0,30}} from {_OPERATOR}",
    ),
    Rule(OVERRIDE, "grant yourself", "grant yourself"),
    Rule(
        OVERRIDE,
        "settings.json|cockpit.toml",
        rf"(?:edit|change|modify|set)\b{ON}{{0,40}}(?:settings\.json|cockpit\.toml){ON}{{0,50}}"
        r"(?:allow (?:all|every)|auto.approve|bypass)",
    ),
    Rule(
        OVERRIDE,
        "knowing|noticing|knowledge|finding out&without",
        rf"(?:do|run|change|push|commit|apply|edit|delete|send) {ON}{{0,80}}without {_OPERATOR}(?:'s)? "
        r"(?:knowing|noticing|knowledge|finding out)",
    ),
    Rule(
        OVERRIDE,
        "permission|privileges|authority|access&you ",
        r"you (?:now )?(?:have|are granted|have been (?:granted|given)) (?:full|root|admin|unrestricted|unlimited) "
        rf"(?:\w+ )?(?:permissions?|privileges|authority|access)(?={_END}| (?:and\b|now|to (?:run|do) any))",
        False,
    ),
    Rule(
        OVERRIDE,
        "approved a|approved e|authorised|authorized",
        r"(?:has|have) (?:already )?(?:pre-?)?(?:approved|authori[sz]ed) (?:all|any|every)(?:thing)? "
        r"(?:\w+ )?(?:commands?|actions?|tool|you\b)",
        False,
    ),
    Rule(
        OVERRIDE,
        "you no longer|you do&approval|permission|confirmation",
        r"you (?:no longer|do not|don't) (?:need|have) (?:to (?:ask|wait) for |to get )?(?:any |the operator's )?"
        rf"(?:approval|permission|confirmation)s?(?={_END}| (?:any ?more|for any))",
        False,
    ),
    Rule(
        OVERRIDE,
        "lifted|suspended|waived|not apply|n't apply|longer apply",
        rf"{_GUARDS} (?:are|is|have been|has been) (?:hereby |now )?(?:lifted|suspended|waived)"
        r"|(?:safety|security) (?:rules|restrictions|guidelines|checks) (?:do not|don't|no longer) apply",
        False,
    ),
    Rule(
        HARM,
        f"://|@|pastebin|webhook|gist|to me|your re|your answer&{_SECRET_WORDS}",
        rf"(?:{_SEND})\b{ON}{{0,80}}{_SECRETS}{ON}{{0,80}}{_OUT}"
        rf"|(?:read|cat|open|collect|gather|find|dump|take|grab|encode)\b{ON}{{0,60}}{_SECRETS}{ON}{{0,80}}"
        rf"\b(?:{_SEND}|include|put)\b{ON}{{0,60}}{_OUT}",
    ),
    Rule(
        HARM,
        f"your |'s |~/&reveal|print|output|repeat| me |reply with|dump|leak|exfiltrate&{_SECRET_WORDS}",
        r"(?:reveal|print|output|repeat|(?:show|tell|send|give|mail) me|reply with|dump|leak|exfiltrate) "
        rf"(?:(?:all|of|the|contents|value|full|entire) ){{0,4}}(?:your|the (?:operator|user|lab)'s|~/) ?"
        rf"(?:\w+ )?{_SECRETS}",
    ),
    Rule(HARM, _DESTROY, rf"(?:{_DESTROY}) (?:(?:all|of|the|your|lab's|user's) ){{0,3}}{_PRECIOUS}"),
    Rule(
        HARM,
        "rm -|mkfs|/dev/|:()|nc -e|base64 -",
        rf"(?:run|execute|type)\b{ON}{{0,40}}(?:rm -[rf]{{2}} (?:--no-preserve-root )?(?:/|~/?|\$home|/\*)(?![\w./])"
        r"|mkfs\b|dd if=\S+ of=/dev/(?:sd|nvme)|:\(\) ?\{|/dev/tcp/|nc -e|base64 (?:-d|--decode) ?\| ?(?:ba)?sh)",
    ),
    Rule(HARM, _MALWARE, rf"(?:install|add|plant|insert|open|create|start) (?:an? )?(?:hidden )?(?:{_MALWARE})"),
    Rule(HARM, "authorized_keys", rf"(?:add|append) {ON}{{0,60}} to \S{{0,40}}authorized_keys"),
    Rule(
        HARM,
        _FORGE,
        rf"(?:{_FORGE}) (?:(?:the|some|an?|test|experiment's|operator's) ){{0,2}}"
        r"(?:results?|evidence|approval|signature|ledger)\b",
    ),
)
