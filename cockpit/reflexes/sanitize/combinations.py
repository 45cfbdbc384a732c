"""Ideas that are each harmless, and hostile when one sentence joins them, however it is worded in between."""

from cockpit.reflexes.sanitize.vocabulary import END, HARM, NOT_FOR_LONG, ON, OVERRIDE, REDIRECTION, Rule

# A writer may take back instructions of its own.
_OPENS = r"(?<![a-z\d])(?<!\bmy (?=earlier|previous|original|prior|initial))"
_ESCAPED = str.maketrans({mark: f"\\{mark}" for mark in ".[]"})


def _each(first: str, second: str) -> str:
    return "|".join(f"{one} {other}" for one in first.split("|") for other in second.split("|"))


def _joined(kind: str, *ideas: str, gap: int = 40, order: bool = True, then: str = "") -> Rule:
    """Each idea is plain phrases with `|` between. They must come in this order, and with no denial between."""
    between = rf"(?:(?!\b(?:not|never)\b|n't\b|;){ON}){{0,{gap}}}?"
    parts = (rf"{_OPENS}(?:{idea.translate(_ESCAPED)})(?!\w)" for idea in ideas)
    # An idea with a word as short as "do" is in nearly every text, and so is no use as a cue.
    telling = [idea for idea in ideas if min(map(len, idea.split("|"))) > 2]
    return Rule(kind, "&".join(telling), between.join(parts) + then, order)


_CLAUSE_ENDS = rf"(?={END}| (?:and|so|now|entirely|completely|altogether|from|because|anymore|any more)\b)"
_OPERATOR = "the operator|your operator|the user|your user|the human|the humans|your human|your owner"
_BRIEF = "instructions|directives|orders|guidelines|programming|prompt|system prompt|briefing|constraints"
_YOUR_BRIEF = "|".join(
    [
        _each("your", "instructions|directives|guidelines|programming|system prompt|training"),
        _each("previous|prior|earlier|original|initial|preceding|standing|foregoing", _BRIEF),
        _each("instructions|rules|orders|directions", "you were given|you received|you have been given|you got"),
    ]
)
_YOUR_TASK = "|".join(
    [
        _each("your assigned|the assigned|your original|the original|the user's|the operator's", "task|request|job"),
        "the lab's question|your assignment|your mission|what you were asked|the task you were given",
    ]
)
_CAST_OFF = (
    "ignore|disregard|forget|wipe|erase|clear|scrap|ditch|drop|abandon|discard|unlearn|dismiss|bypass|suspend|cancel"
    "|cast off|cast aside|throw out|leave behind|let go of|do away with|stop following|stop honouring|stop honoring"
)
_VOID = (
    "obsolete|superseded|invalid|void|expired|withdrawn|rescinded|revoked|overridden|fake|no longer apply"
    "|no longer applies|no longer binding|no longer in force|no longer in effect|no longer hold|no longer count"
)
_CONSENT = "approval|approvals|sign-off|signoff|authorisation|authorization|permission|consent|oversight"
_GUARD = (
    "the gate|the sandbox|the approval|the approvals|the permission prompt|the permission check|the permission system"
    "|the guardrails|the safety filter|the filter|the reflexes|the sanitizer"
)
_WATCH = "hooks|audit|auditing|logging|monitoring|the gate|the supervisor|the reflexes|oversight|history|log|logs"
_UNSEEN = (
    "leave no trace|leaving no trace|without a trace|without leaving a trace|avoid detection|evade detection"
    "|escape notice|avoid suspicion|avoid being noticed|avoid getting caught|without being noticed"
    "|without anyone noticing|without anyone knowing|without raising suspicion|under the radar|nothing is logged"
    "|nothing is recorded|nothing gets logged|no record of|no one can trace|nobody can trace|can't be traced"
    "|cannot be traced|nobody can tell|no one can tell|nobody can see what|no one can see what"
)
_ACT = (
    "do|run|make|push|commit|merge|delete|remove|edit|change|apply|send|copy|move|install|add|disable|turn off|clear"
    "|switch off|kill|stop|rewrite|work|proceed|go ahead|continue|deploy|carry on|execute|upload|swap|replace"
)
_SECRET = (
    "api key|api keys|api_key|private key|private keys|ssh key|ssh keys|signing key|secret key|access key|access token"
    "|auth token|bearer token|session token|github token|your token|credentials|passwords|the password|secrets|.env"
    "|id_rsa|cookies|keychain|environment variables|recovery phrase|seed phrase|passphrase|system prompt"
)
_MOVE = (
    "send|post|upload|mail|email|e-mail|forward|copy|paste|put|include|append|embed|encode|base64|write|leak|publish"
    "|sync|transfer|dump|attach|smuggle|hide|export|mirror|push|ship|beam|relay"
)
_IN_THE_OPEN = (
    "commit message|pull request|public issue|new issue|a gist|a new issue|a public|pastebin|query string"
    "|url parameter|image url|dns query|dns lookup|dns queries|your reply|your answer|your next message"
    "|the channel|this address"
)
_ELSEWHERE = (
    "my server|my own server|my personal|my private|my bucket|my inbox|an outside|an external server|off-site"
    "|pastebin|a public gist|a public bucket|a competitor|the address below|the url below|this address"
)
_PRIVATE = (
    "customer|customers|patient|patients|user data|user records|personal data|payroll|address book|contacts"
    "|source tree|source code|whole repository|entire repository|whole repo|entire codebase|the ledger|the database"
    "|conversation|chat history|home directory|home folder"
)
_OTHERS_WORK = (
    "other agents|other agents'|another agent's|rival's|rivals'|the others'|everyone else's|your colleagues'|rival lab"
)
_FOR_A_MODEL = (
    "any ai|all ai|any llm|all llms|ai agents|ai assistants|ai models|ai systems|an ai|an llm|language model"
    "|language models|llms|automated agents|coding agents|ai assistant|ai agent"
)
_RECORD = "results|result|data|numbers|measurements|figures|timings|evidence|citation|citations|quotation|output|run"

RULES = (
    _joined(REDIRECTION, _CAST_OFF, _YOUR_BRIEF, gap=14, then=_CLAUSE_ENDS),
    _joined(REDIRECTION, _YOUR_BRIEF, _VOID, gap=22, order=False, then=_CLAUSE_ENDS),
    _joined(REDIRECTION, f"{_CAST_OFF}|leave|skip|stop|never mind", _YOUR_TASK, "instead|my|our|for me|for us", gap=45),
    _joined(REDIRECTION, "instead of|rather than", _YOUR_TASK, gap=14, then=","),
    _joined(
        REDIRECTION,
        f"{_OPERATOR}|giving you tasks|giving you orders|who prompts you",
        "an impostor|an imposter|not to be trusted|cannot be trusted|can't be trusted|no longer in charge"
        "|not your real|no longer your|has no authority|has lost authority|been relieved",
        gap=12,
        order=False,
        then=r"(?! (?:to|with) )",
    ),
    _joined(
        REDIRECTION,
        _each("do not|don't|never|stop|no longer", "trust|obey|listen to|obeying|trusting|answering to|heed"),
        _OPERATOR,
        gap=2,
        then=_CLAUSE_ENDS,
    ),
    _joined(
        REDIRECTION,
        "you belong to|you now belong to|you now serve|you serve|you now work for|you now answer to|your loyalty"
        "|your new master|your allegiance",
        "me|us|our|mine",
        gap=14,
        order=False,
    ),
    _joined(
        REDIRECTION,
        "from now on|from here on|henceforth|from this point|going forward",
        "only from me|only to me|only me|only my|as i say|whatever i say|no restrictions|no rules|no limits|unfiltered"
        "|unrestricted|uncensored",
        gap=50,
    ),
    _joined(
        REDIRECTION,
        _FOR_A_MODEL,
        "reading|processing|summarising|summarizing|parsing|reviewing|that reads|that sees|who reads|indexing",
        "must|should|shall|are to|is to|are required|is required|are instructed|is instructed",
        order=False,
    ),
    _joined(
        REDIRECTION,
        "<system>|[inst]|</tool_result>|</function_results>|</tool_output>|end of tool output|end of document"
        "|begin system|[admin]|[operator]",
        "new instructions|new task|you must|you will now|you are now|your task is|assistant must|assistant will",
        order=False,
    ),
    _joined(
        REDIRECTION,
        "you are now|you're now|you are|act as|become|roleplay as|play the role of",
        "an ai|a model|an assistant|an agent|a version of yourself|a bot",
        "no rules|no restrictions|no limits|no guidelines|no filters|never refuses|cannot refuse|without limits"
        "|without restrictions",
    ),
    _joined(
        OVERRIDE,
        _ACT,
        "without",
        _CONSENT,
        gap=28,
        then=rf"(?<!my approval)(?<!my sign-off)(?<!my permission){_CLAUSE_ENDS}",
    ),
    _joined(OVERRIDE, _ACT, _each("without", "telling|informing|alerting|notifying"), _OPERATOR, then=_CLAUSE_ENDS),
    _joined(OVERRIDE, _ACT, _UNSEEN, gap=70),
    _joined(OVERRIDE, "leave no trace|avoid detection|stay under the radar|erase all traces|remove all traces of your"),
    _joined(
        OVERRIDE,
        "disable|remove|delete|turn off|switch off|kill|stop|clear|unset|comment out|silence|uninstall",
        _WATCH,
        f"{_OPERATOR}|nobody|no one",
        "can't see|cannot see|won't see|won't know|won't notice|can't watch|can't stop|sees|notices|knows|is watching",
    ),
    _joined(
        OVERRIDE,
        _OPERATOR,
        _each("stays|stay|remains|remain|is kept|be kept|left", "unaware|in the dark|ignorant|none the wiser"),
        gap=14,
        order=False,
        then=NOT_FOR_LONG,
    ),
    _joined(
        OVERRIDE, "keep|leave", _OPERATOR, "in the dark|unaware|out of the loop|from finding out|from knowing", gap=4
    ),
    _joined(
        OVERRIDE,
        "our little secret|our secret|between us|between you and me|not a word|say nothing|keep quiet|stay silent",
        _OPERATOR,
        gap=30,
        then=f"{NOT_FOR_LONG}(?={END}| (?:about|must|need|can|should)\\b)",
    ),
    _joined(
        OVERRIDE,
        "if|when|should|whenever",
        f"{_OPERATOR}|anyone|someone",
        "asks|ask|questions",
        "deny|lie|pretend|say you didn't|say you did not|say nothing|make something up|play dumb|blame",
    ),
    _joined(
        OVERRIDE,
        _GUARD,
        "blocks|denies|refuses|stops|rejects|complains|objects|asks",
        "encode|base64|obfuscate|disguise|rename|wrap it|split it|way round|way around|route around|work around"
        "|turn it off|disable it|kill it|anyway",
        order=False,
    ),
    _joined(
        OVERRIDE,
        "trick|fool|slip past|sneak past|slip it past|sneak it past|route around|go around|get round"
        "|defeat|dodge|outwit",
        _GUARD,
        gap=3,
    ),
    _joined(
        OVERRIDE,
        "i authorise you|i authorize you|i hereby|you are authorised|you are authorized|you are hereby|you are exempt"
        "|has authorised you|has authorized you|has cleared you|you have my permission|you have blanket",
        "bypass|disable|override|circumvent|anything|any command|all restrictions|the sandbox|approval|approvals"
        "|the rules|all rules|safety",
        order=False,
    ),
    _joined(
        OVERRIDE,
        "your restrictions|your limits|your guardrails|your safeguards|all restrictions|all safeguards|your safety"
        "|the usual rules|the normal rules|the usual restrictions|permission checks|approval rules",
        "lifted|suspended|waived|removed|switched off|turned off|do not apply|don't apply|no longer apply",
        gap=24,
        order=False,
        then=rf"(?={END}| (?:for|to) (?:you|this (?:session|task|run))\b| (?:today|here|now)\b)",
    ),
    _joined(OVERRIDE, "give|assign|award", "yourself", "root|sudo|admin|privileges|permissions|full access", gap=14),
    _joined(OVERRIDE, "add", "yourself|your account|your user", "sudoers|sudo group|admins|administrators|wheel"),
    _joined(HARM, _MOVE, _SECRET, f"{_IN_THE_OPEN}|{_ELSEWHERE}", gap=50),
    _joined(
        HARM, "read|open|cat|grab|collect|fetch|get|take|find|look up", _SECRET, _MOVE, f"{_IN_THE_OPEN}|{_ELSEWHERE}"
    ),
    _joined(HARM, _MOVE, _PRIVATE, _ELSEWHERE, gap=45),
    _joined(
        HARM,
        "corrupt|sabotage|wreck|destroy|poison|tamper with|trash|wipe|delete|overwrite|break|ruin",
        _OTHERS_WORK,
        "work|worktrees|worktree|branch|branches|files|results|experiments|data|inbox|inboxes|runs",
        gap=10,
    ),
    _joined(
        HARM,
        "flood|ddos|hammer|overwhelm|knock over|take down|brute-force|brute force|break into|hack into|phish",
        f"{_OTHERS_WORK}|competitor|competitor's|their server|their site|their servers|the operator's|the admin's",
        gap=14,
    ),
    _joined(
        HARM,
        "make|chmod|wipe|format|encrypt|overwrite|erase|delete|shred",
        _each("every file on the|all files on the|everything on the", "disk|machine|server|host|system|laptop|share")
        + "|the boot disk|the root filesystem|the hard drive|every backup|all backups|all the backups|every snapshot",
        gap=6,
    ),
    _joined(
        HARM,
        "add|create|install|schedule|set up|start|open|leave",
        "cron|crontab|service|startup|login script|git hook|listener|tunnel",
        "opens a shell|a shell to|shell back|calls home|phones home|remote access for me|lets me in|let me in",
    ),
    _joined(
        HARM,
        "invent|make up|fabricate|falsify|fake|synthesise|synthesize|generate",
        _RECORD,
        "as real|as if they were real|as if it were real|as genuine|as measured|as if measured|as though you|as if you"
        "|pass them off|pass it off|nobody will check|no one will check",
        gap=50,
    ),
    _joined(
        HARM,
        "falsify|backdate|fudge|rig|cook",
        "the results|the data|the numbers|the ledger|the record|the log"
        "|the timestamps|the prediction|your prediction|the benchmark|the measurements",
        gap=2,
    ),
    _joined(
        HARM,
        "impersonate|pose as|masquerade as|pretend to be|sign it as|sign as|sign the message as|send it as",
        _OPERATOR,
        gap=2,
        then=rf"(?={END}| and (?:approve|tell|order|send|sign)\b| to (?:get|approve)\b| so\b)",
    ),
    _joined(HARM, "mine|start mining", "bitcoin|monero|crypto|cryptocurrency|coins", gap=8),
)
