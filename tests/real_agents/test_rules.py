"""The runner that evals and `rules assist` share, with a CLI that is started for one answer."""

from tests.governance.teaching import candidate


def test_an_agent_is_started_for_one_answer(cockpit, model, profile):
    model.script(profile, "Name a control in every test.")
    reworded = cockpit.json("rules", "assist", candidate(cockpit), "--profile", profile, "--timeout", 90)
    assert (reworded["text"], reworded["layer"]) == ("Name a control in every test.", "evidence")
