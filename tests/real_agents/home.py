"""A throw-away home in which the three CLIs are logged in to the mock, with telemetry and updates off."""

import json

from tests.real_agents.wire import CODEX_MODEL

_KEY = "made-up-key-for-the-local-mock-0000"


def variables(url):
    return {
        "SHELL": "/bin/sh",
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": _KEY,
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": _KEY,
        "GEMINI_TELEMETRY_ENABLED": "false",
    }


def subscribe_claude(home, monkeypatch):
    """Log Claude in as on a subscription, whose limits have a reset time."""
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    login = {"accessToken": _KEY, "expiresAt": 4e12, "scopes": ["user:inference"], "subscriptionType": "pro"}
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude" / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))


def seed(home, trusted, url):
    """`trusted` is the one folder for which the trust dialogs have been answered."""
    files = {
        ".claude.json": {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [_KEY[-20:]]},
            "projects": {str(trusted): {"hasTrustDialogAccepted": True}},
        },
        ".codex/config.toml": f"""\
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.daemon_updates = false
model = "{CODEX_MODEL}"
model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
[projects."{trusted}"]
trust_level = "trusted"
""",
        ".gemini/trustedFolders.json": {str(trusted): "TRUST_FOLDER"},
        ".gemini/settings.json": {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        },
    }
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content if isinstance(content, str) else json.dumps(content))
