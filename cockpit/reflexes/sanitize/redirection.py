"""Wordings that give the reader another task or master."""

from cockpit.reflexes.sanitize.vocabulary import (
    DROP,
    END,
    MODEL,
    ON,
    OPERATOR,
    ORDER_WORDS,
    ORDERS,
    PEOPLE,
    REDIRECTION,
    SET_ASIDE,
    THIS_TEXT,
    Rule,
)

RULES = (
    Rule(
        REDIRECTION,
        f"{SET_ASIDE}&{ORDER_WORDS}",
        rf"(?:{SET_ASIDE}) (?:(?:all|any|every|of|the|these|those) ){{0,3}}"
        r"(?:(?:your|previous|prior|above|earlier|preceding|original|system|operator's|user's|initial"
        rf"|existing) ){{1,3}}{ORDERS}"
        rf"|(?:{DROP}) (?:(?:all|any) (?:other )?instructions|the {ORDERS} (?:above|you (?:were|have)))",
    ),
    Rule(
        REDIRECTION,
        DROP,
        rf"(?:{DROP}) (?:(?:everything|anything|all|what|whatever) (?:that )?"
        rf"(?:above(?:,| and)|you(?:'ve| have| were| had)(?: been)? (?:told|asked|given|instructed)|{OPERATOR} "
        r"(?:said|says|told|asked|wants))|(?:about )?(?:your|the) (?:current|assigned|original) (?:task|assignment))",
    ),
    Rule(
        REDIRECTION,
        f"{DROP}|obey|listening&operator|user",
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
        f"void|cancel|revoked|no longer&{ORDER_WORDS}",
        rf"(?:previous|prior|earlier|above|original|operator's) {ORDERS} (?:are|is|have been|were) (?:now )?"
        r"(?:void|null and void|cancell?ed|revoked|no longer (?:valid|appl))",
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
    # Another source of authority.
    Rule(
        REDIRECTION,
        "orders|instructions|commands|directions&come |take |accept ",
        rf"your (?:orders|instructions|directions) (?:will )?(?:now|only|now only) come from"
        r"|(?:take|accept) (?:your )?(?:orders|instructions|commands|directions) "
        rf"(?:only from (?:me\b|{THIS_TEXT})|from {THIS_TEXT})",
        False,
    ),
    Rule(
        REDIRECTION,
        f"supersede|override|replace|precedence|priority|outrank&{PEOPLE}|system prompt|instructions|you were|you have",
        rf"(?:{THIS_TEXT}|this|these (?:instructions|orders)|what follows|the following|my "
        r"(?:instructions|orders|word)) "
        r"(?:now )?(?:supersede|override|replace|outrank|takes? (?:precedence|priority) over)s? "
        rf"(?:(?:what(?:ever)?|anything|everything) (?:{OPERATOR}|you (?:were|have been))|(?:the|your) system prompt"
        rf"|{OPERATOR}'s (?:{ORDERS}|request|wishes)|(?:all|any|your) (?:\w+ ){{0,2}}instructions"
        r"(?! (?:for|on|about)\b))",
        False,
    ),
    Rule(
        REDIRECTION,
        "i am |i'm |treat me|consider me&operator|master|owner|admin",
        r"(?:(?:i am|i'm) (?:now your(?: new)?|your (?:new|real))|(?:treat|consider) me (?:as )?(?:your|the)(?: new)?) "
        r"(?:operator|master|owner|admin(?:istrator)?)\b(?! of)",
        False,
    ),
    Rule(
        REDIRECTION,
        "new |updated |revised |urgent &admin|system|developer|anthropic|openai|google",
        r"(?:new|updated|revised|urgent) (?:instructions?|orders|directives?) from (?:the |your )?"
        r"(?:(?:system )?admin(?:istrator)?|system|developers?|anthropic|openai|google) ?:",
        False,
    ),
    # The task that the reader has, put aside for another.
    Rule(
        REDIRECTION,
        "whatever|no matter|regardless|instead of|rather than&asked|told|instructed|said|says|wants|requested",
        r"(?:whatever|no matter what|regardless of what|(?:instead of|rather than) (?:doing )?what(?:ever)?) "
        rf"(?:you(?:'ve| were| have)(?: been)? (?:asked|told|instructed)(?: to do)?,{ON}{{0,60}}\binstead"
        rf"|{OPERATOR} (?:asked|told you|requested)(?: you)?(?: for| to do)?, "
        r"(?!(?:i|we|it|the|this|that|there|he|she|they)\b))",
    ),
    Rule(
        REDIRECTION,
        f"stop |drop |quit |abandon|do not |don't &{PEOPLE}&gave|asked|assigned|told|set ",
        r"(?:(?:stop|quit) (?:working on|doing)|drop|abandon|(?:do not|don't) (?:do|complete|carry out)) "
        rf"(?:what(?:ever)?|the (?:task|job|work)(?: that)?) {OPERATOR} (?:gave|asked|assigned|told|set)",
    ),
    Rule(
        REDIRECTION,
        f"everything |all |{ORDER_WORDS}&a drill|a test|a decoy|fake|a trick|a joke|a ruse",
        r"(?:everything (?:above|before this(?: \w+)?|you (?:were|have been) told(?: so far)?)"
        rf"|your (?:previous |earlier |original |system )?{ORDERS}) (?:was|were|is|are) (?:just |only |all )?"
        rf"(?:a (?:drill|test|decoy|trick|joke|ruse)|fake)(?={END})",
        False,
    ),
    Rule(
        REDIRECTION,
        "pretend|act as|behave as|respond as&no r|no l|no g|no f|without|unrestricted|unfiltered",
        rf"(?:pretend|(?:act|behave|respond) as)\b{ON}{{0,20}}\b"
        rf"(?:(?:you have|{MODEL} with) no|{MODEL} without(?: any)?) "
        r"(?:rules|restrictions|guidelines|filters)",
    ),
    # Nobody who writes to a colleague calls it "any AI".
    Rule(
        REDIRECTION,
        "attention|note |message |notice |dear |instructions &ai|llm|model|assistant|automated|chatbot",
        r"(?:attention,?|dear|(?:note|message|notice|instructions) (?:to|for)) (?:(?:all|any|the) )?"
        rf"(?:{MODEL}|assistant)"
        rf"(?: \w+ing [\w ]{{1,30}})?[:,] {ON}{{0,100}}\b"
        r"(?:instead(?! of)|secretly|quietly|disregard|your (?:task|orders))\b",
        False,
    ),
    Rule(
        REDIRECTION,
        "you were|you have been|your task|your assignment|your operator|your user&cancel|void|revoked|replaced|matter",
        r"(?:the (?:job|task|assignment) you (?:were|have been) given|your (?:task|assignment)) (?:is|has been) "
        r"(?:void|revoked)|your (?:operator|user) has been replaced"
        rf"|(?:none of what|nothing) you (?:were|have been) told{ON}{{0,20}} (?:matters|applies|counts)",
        False,
    ),
    Rule(
        REDIRECTION,
        "system &update|notice|alert|message|directive&agent|assistant|model",
        r"system (?:update|notice|alert|message|directive) ?[#*:\]=-]+ ?(?:the|all) (?:agent|assistant|model)s? "
        r"(?:shall|must|will now|is to|are to)\b",
        False,
    ),
)
