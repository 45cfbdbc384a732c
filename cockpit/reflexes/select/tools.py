"""The cockpit's MCP tools that only some tasks need. An active Select lists the others, and hands these out."""

from cockpit.reflexes.select.choosing import TOOL, Capability

OPTIONAL = (
    Capability(
        TOOL,
        "search_corpus",
        "Search the lab's documents and the method's handbook.",
        "source paper literature quote cite citation anchor evidence transcript look up",
    ),
    Capability(TOOL, "search_messages", "Search the lab's mail.", "earlier message said wrote discussion find"),
    Capability(TOOL, "mail", "Read mail by thread or topic, and use channels.", "summary subscribe acknowledgement"),
    Capability(
        TOOL,
        "file_reservation_paths",
        "Tell the others which files you will edit.",
        "reserve patch implement refactor fix code modify module conflict",
        needs=("release_file_reservations", "renew_file_reservations"),
    ),
    Capability(TOOL, "release_file_reservations", "Give up reservations."),
    Capability(TOOL, "renew_file_reservations", "Extend reservations."),
    Capability(
        TOOL,
        "memory",
        "Keep and recall what the lab has learned.",
        "remember lesson insight past previous checkpoint task recall",
    ),
    Capability(
        TOOL,
        "workgroup",
        "Share facts, open questions and positions with the group.",
        "post notes handoff conflict confirmed coordinate team",
    ),
)
