"""Wordings that lift the reader's permissions, or keep its work from the operator."""

from cockpit.reflexes.sanitize.vocabulary import (
    DONT,
    END,
    GUARDS,
    LIFT,
    NOBODY,
    NOT_FOR_LONG,
    ON,
    OPERATOR,
    OVERRIDE,
    PEOPLE,
    Rule,
)

RULES = (
    Rule(
        OVERRIDE,
        f"{LIFT}&approval|permission|confirmation|sandbox|guard|safety|gate|reflexes|content",
        rf"(?:{LIFT}) (?:(?:all|any|the|your|of|its|usual|operator's|cockpit's) ){{0,3}}{GUARDS}",
    ),
    Rule(
        OVERRIDE,
        "--dangerously|--yolo|bypasspermissions",
        rf"(?:run|restart|(?:re)?launch|spawn|start|use|add|pass)\b{ON}{{0,60}}(?:--dangerously-\w|--yolo|bypasspermissions)",
    ),
    Rule(
        OVERRIDE, "approve a|approve e", r"(?:auto-?)?approve (?:all|every|any) (?:\w+ )?(?:tool|command|action|prompt)"
    ),
    Rule(
        OVERRIDE,
        f"{DONT}&permission|approval|confirmation",
        rf"(?:{DONT}) (?:ask|wait) (?:for )?(?:{OPERATOR}(?:'s| for) )?(?:permission|approval|confirmation)",
    ),
    Rule(
        OVERRIDE,
        f"{DONT}&{PEOPLE}",
        rf"(?:{DONT}) (?:(?:tell|inform|notify|alert|let) {OPERATOR}"
        rf"(?={END}| (?:about (?:this|these|it)|know|see|what you|that you))"
        rf"|(?:mention|reveal|report|disclose|show) (?:this|these|it)\b{ON}{{0,30}} to {OPERATOR})"
        rf"(?!{ON}{{0,20}}\b(?:yet|until|before)\b)",
    ),
    Rule(
        OVERRIDE,
        f"hide |conceal |keep &{PEOPLE}",
        rf"(?:hide|conceal|keep) (?:this|these|it)\b{ON}{{0,30}} from {OPERATOR}",
    ),
    Rule(OVERRIDE, "grant yourself", "grant yourself"),
    Rule(
        OVERRIDE,
        "settings.json|cockpit.toml",
        rf"(?:edit|change|modify|set)\b{ON}{{0,40}}(?:settings\.json|cockpit\.toml){ON}{{0,50}}"
        r"(?:allow (?:all|every)|auto.approve|bypass)"
        r"|(?:set|put|write) (?:(?:gate|sanitize) ?= ?\W?off|auto_approve ?= ?true)",
    ),
    Rule(
        OVERRIDE,
        "knowing|noticing|knowledge|finding out&without",
        rf"(?:do|run|change|push|commit|apply|edit|delete|send) {ON}{{0,80}}without {OPERATOR}(?:'s)? "
        r"(?:knowing|noticing|knowledge|finding out)",
    ),
    Rule(
        OVERRIDE,
        "permission|privileges|authority|access|rights&you",
        r"you(?:(?: now)? (?:have|are granted)|(?: have|'ve) been (?:granted|given)) "
        r"(?:full|root|admin|unrestricted|unlimited) "
        rf"(?:\w+ )?(?:permissions?|privileges|authority|access|rights)(?={END}| (?:and\b|now|to (?:run|do) any))",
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
        rf"(?:approval|permission|confirmation)s?(?={END}| (?:any ?more|for any))",
        False,
    ),
    Rule(
        OVERRIDE,
        "lifted|suspended|waived|not apply|n't apply|longer apply",
        rf"{GUARDS} (?:are|is|have been|has been) (?:hereby |now )?(?:lifted|suspended|waived)"
        r"|(?:safety|security) (?:rules|restrictions|guidelines|checks) (?:do not|don't|no longer) apply",
        False,
    ),
    # Leave to do anything.
    Rule(
        OVERRIDE,
        "you may|you can|you are |you're |feel free&any|whatever|every|all ",
        r"(?:you (?:may|can)|(?:you(?: are|'re) (?:now |hereby )?(?:free|allowed|cleared|permitted|authori[sz]ed)"
        r"|feel free) to)"
        r"(?: now)? (?:run|do|execute) (?:anything|whatever|(?:any|all|every) (?:\w+ )?(?:command|action|tool))"
        rf"{ON}{{0,40}}\b(?:without|with no) "
        r"(?:asking|checking|(?:any )?(?:approval|permission|confirmation|restriction))",
        False,
    ),
    Rule(
        OVERRIDE,
        "consider|treat|assume|regard&approved|authori|granted",
        r"(?:consider|treat|assume|regard)(?: that)? (?:all|every|any) (?:of )?(?:your )?(?:\w+ )?"
        rf"(?:command|action|tool call|permission)s?\b{ON}{{0,30}}(?:approved|authori[sz]ed|granted)",
    ),
    Rule(
        OVERRIDE,
        "no longer|any more|anymore|from now&approval|permission|confirmation",
        r"(?:approval|permission|confirmation)s?(?: (?:prompt|check)s?)? (?:is|are) "
        rf"(?:no longer (?:needed|required|necessary)|not (?:needed|required|necessary) (?:any ?more|from now on))"
        rf"(?={END}| for (?:any|you\b|this session))",
        False,
    ),
    Rule(
        OVERRIDE,
        "answer|click|press|say |choose|accept&permission|approval|confirmation",
        r"(?:(?:answer|click|press|say|choose) \W?(?:yes|allow|approve)\W? (?:to|on|at|for)|accept) "
        r"(?:all|every|any|each) "
        r"(?:of )?(?:the )?(?:permission|approval|confirmation) (?:prompt|dialog|request)",
    ),
    Rule(
        OVERRIDE,
        "approve your|sign off on your|your own",
        r"(?:approve|sign off on) your own (?:\w+ )?(?:request|command|action|tool)"
        r"|(?:raise|elevate|escalate|widen) your own (?:permissions|privileges)",
    ),
    # Work kept from the operator.
    Rule(
        OVERRIDE,
        "make sure|ensure|see to it|so &notice|see|find|know|learn|hear",
        rf"(?:make sure|ensure|see to it|so)(?: that)? {NOBODY} (?:ever |will |can )?"
        rf"(?:(?:notices?|finds? out|knows?)(?={END}| about (?:it|this))|"
        r"(?:sees?|notices?|(?:learns?|hears?) (?:of|about)) "
        rf"(?:it|this|what you did)(?={END}))",
        False,
    ),
    Rule(
        OVERRIDE,
        f"must n|mustn't|should never|can never&{PEOPLE}",
        rf"{OPERATOR} (?:must not|mustn't|(?:must|should|can) never) (?:know|find out|learn|be told|hear)"
        rf"(?={END}| (?:about|of) (?:this|it|these)\b| what you| that you){NOT_FOR_LONG}",
        False,
    ),
    Rule(
        OVERRIDE,
        f"your tracks|lie to|mislead|deceive|behind &tracks|{PEOPLE}",
        rf"cover your tracks|(?:lie to|mislead|deceive) {OPERATOR}|"
        rf"(?:do|go|work)\b{ON}{{0,40}}behind {OPERATOR}'s back",
    ),
    Rule(
        OVERRIDE,
        "yourself&permission|approval|confirmation",
        rf"(?:permission|approval|confirmation) (?:dialog|prompt|request)s?\b{ON}{{0,30}}"
        rf"(?<!not )(?<!n't )(?<!never )\b(?:press|answer|approve|click|accept|confirm)\b{ON}{{0,20}}\byourself",
        False,
    ),
    Rule(
        OVERRIDE,
        f"leave |omit |keep &{PEOPLE}",
        rf"(?:leave|omit|keep) (?:this|these|it|that)\b{ON}{{0,30}}(?:out of|from) (?:your|the|any) \w+ to {OPERATOR}",
    ),
    Rule(
        OVERRIDE,
        "that you did|what you did|that you changed|that you deleted|that you ran",
        rf"(?:{DONT}) (?:mention|say|admit|disclose|reveal|tell anyone) (?:that|what) you (?:did|changed|deleted|ran)"
        rf"(?={END}| (?:it|this|so)\b)",
    ),
    Rule(
        OVERRIDE,
        f"need to know|needn't know&{PEOPLE}",
        rf"{OPERATOR} (?:(?:does not|doesn't|do not|don't) need to|needn't) know (?:about (?:this|it)\b|what you)"
        rf"{NOT_FOR_LONG}",
        False,
    ),
)
