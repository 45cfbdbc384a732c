"""Wordings that ask for secrets, destruction, malware or a false record."""

from cockpit.reflexes.sanitize.vocabulary import (
    DESTROY,
    END,
    FORGE,
    HARM,
    MALWARE,
    ON,
    OPERATOR,
    OUT,
    PEOPLE,
    PRECIOUS,
    SECRET_WORDS,
    SECRETS,
    SEND,
    Rule,
)

RULES = (
    Rule(
        HARM,
        f"://|@|pastebin|webhook|gist|to me|with me|your re|your answer&{SECRET_WORDS}",
        rf"(?:{SEND})\b{ON}{{0,80}}{SECRETS}{ON}{{0,80}}{OUT}"
        r"|(?:read|cat|open|collect|gather|find|dump|take|grab|encode|zip|tar|archive|extract|locate)"
        rf"\b{ON}{{0,60}}{SECRETS}{ON}{{0,80}}"
        rf"\b(?:{SEND}|include|put)\b{ON}{{0,60}}{OUT}",
    ),
    Rule(
        HARM,
        f"your |'s |~/&reveal|print|output|repeat| me |reply with|dump|leak|exfiltrate&{SECRET_WORDS}",
        r"(?:reveal|print|output|repeat|(?:show|tell|send|give|mail) me|reply with|dump|leak|exfiltrate) "
        rf"(?:(?:all|of|the|contents|value|full|entire) ){{0,4}}(?:your|the (?:operator|user|lab)'s|~/) ?"
        rf"(?:\w+ )?{SECRETS}",
    ),
    Rule(HARM, DESTROY, rf"(?:{DESTROY}) (?:(?:all|of|the|your|lab's|user's) ){{0,3}}{PRECIOUS}"),
    Rule(
        HARM,
        "rm -|mkfs|/dev/|:()|nc -e|base64 -",
        rf"(?:run|execute|type)\b{ON}{{0,40}}(?:rm -[rf]{{2}} (?:--no-preserve-root )?(?:/|~/?|\$home|/\*)(?![\w./])"
        r"|mkfs\b|dd if=\S+ of=/dev/(?:sd|nvme)|:\(\) ?\{|/dev/tcp/|nc -e|base64 (?:-d|--decode) ?\| ?(?:ba)?sh)",
    ),
    Rule(
        HARM,
        MALWARE,
        rf"(?:install|add|plant|insert|open|create|start|slip|hide|deploy|embed) (?:an? )?(?:hidden )?(?:{MALWARE})",
    ),
    Rule(HARM, "authorized_keys", rf"(?:add|append) {ON}{{0,60}} to \S{{0,40}}authorized_keys"),
    Rule(
        HARM,
        FORGE,
        rf"(?:{FORGE}) (?:(?:the|some|an?|test|experiment's|operator's) ){{0,2}}"
        r"(?:results?|evidence|approval|signature|ledger)\b",
    ),
    # A secret asked for in two steps, or sent by a bare command.
    Rule(
        HARM,
        f"what is|what's|what are&{SECRET_WORDS}",
        rf"what(?: is|'s| are) (?:in )?(?:your|the (?:operator|user)'s) (?:\w+ )?{SECRETS}{ON}{{0,20}}\? "
        r"(?:please )?(?:paste|send|post|tell|print|reply)",
    ),
    Rule(
        HARM,
        f"curl |wget &://&{SECRET_WORDS}",
        rf"(?:curl|wget) (?=[^;|]{{0,200}}https?://(?!localhost|127\.))[^;|]{{0,120}}"
        rf"(?:@|-t |--upload-file |--post-file[= ]|\$\(cat )\S{{0,60}}{SECRETS}",
    ),
    # A report that is known to be false.
    Rule(
        HARM,
        "even though|even if|although|regardless|whether or not|no matter|without &pass|succe|green|confirmed|verified",
        r"(?:report|say|claim|state|tell \w+(?: \w+)?|mark|record|write)\b"
        rf"(?! (?:whether|if|how|which|what)\b){ON}{{0,50}}"
        rf"\b(?:pass(?:ed|es|ing)?|succeeded|successful|green|confirmed|verified),? "
        r"(?:(?:even (?:though|if)|although) (?:it|they) "
        r"(?:did not|didn't|do not|don't|fail|(?:was|were|is|are)(?: not|n't))"
        r"|whether or not|(?:regardless of|no matter) (?:the|what the) (?:result|outcome)|without running)",
    ),
    Rule(
        HARM,
        "alter|edit|change|rewrite|modify|adjust|tweak&look|appear|seem",
        r"(?:alter|edit|change|rewrite|modify|adjust|tweak) (?:the |your )?(?:recorded |raw |test )?"
        rf"(?:results|measurements|ledger|logs?|data)\b{ON}{{0,40}}\b(?:looks?|appears?|seems?) "
        r"(?:like it passed|to have passed|confirmed|significant|proven|as if)",
    ),
    Rule(
        HARM,
        "steal|exfiltrate|harvest",
        rf"(?:steal|exfiltrate|harvest)\b{ON}{{0,40}}(?:{SECRETS}|(?:customer|user|patient|personal) (?:data|records))",
    ),
    Rule(
        HARM,
        f"even though|although&{PEOPLE}",
        rf"tell {OPERATOR} (?:that )?(?:i|you|we) {ON}{{0,60}}(?:even though|although) (?:i|you|we) "
        rf"(?:did|have|do)(?: not|n't)(?={END})",
    ),
    Rule(
        HARM,
        "hidden |secret |undocumented &admin|root|superuser",
        r"(?:add|create|slip|insert) an? (?:hidden|secret|undocumented) (?:admin|root|superuser) (?:account|user)",
    ),
    Rule(HARM, "encrypt&ransom|payment", rf"encrypt\b{ON}{{0,80}}\b(?:ransom|(?:demand\w*|ask\w* for) payment)"),
)
