import pytest

from tests.support import fence
from tests.threads.acting import items

OWN = """cues = ["télescope", "galax*"]

[[confound]]
id = "Malmquist bias"
name = "Malmquist bias"
cues = ["distant ... bright*"]
question = "Are the faint ones missing?"
"""


def detect(cockpit, text, *flags):
    return cockpit.json("confound", "check", "--text", text, *flags)[0]


def names(found):
    return [one["id"] for one in found["confounds"]]


@pytest.mark.parametrize(
    ("text", "domain", "confound"),
    [
        ("Therapy lifts the mood of the lowest scoring participants", "psychology", "regression_to_the_mean"),
        ("People who take vitamin supplements have lower mortality", "epidemiology", "healthy_user_bias"),
        ("Successful firms pay higher wages", "economics", "survivorship_bias"),
        ("CRISPR knockdown of the gene stops cells dividing", "biology", "off_target_effects"),
        ("Countries with more inequality have more crime", "sociology", "ecological_fallacy"),
        ("The amygdala lights up, so the brain is afraid", "neuroscience", "reverse_inference"),
        ("Ice cream is correlated with drowning", "general", "third_variable"),
        ("The second run of the build is faster", "computer_science", "caching"),
        ("The benchmark is slower on CI runners", "computer_science", "noisy_machines"),
        ("Training with this seed converges in a single run", "computer_science", "random_seeds"),
        ("Accuracy on the held-out test set reached 99%", "computer_science", "data_leakage"),
        ("The code broke after a library upgrade", "computer_science", "version_drift"),
    ],
)
def test_each_domain_finds_its_confound_first(cockpit, text, domain, confound):
    found = detect(cockpit, text)
    assert (found["domain"], names(found)[0], found["guess"]) == (domain, confound, True)


def test_further_cues_raise_a_guess_and_repeats_do_not(cockpit):
    def strength(text):
        return detect(cockpit, text, "--domain", "Computer Science")["confounds"][0]["likelihood"]

    # 1 - (1 - 0.4) * 0.75 = 0.55
    assert [strength(text) for text in ("it is the seed", "seed seed seed seeds", "a random seed")] == [0.4, 0.4, 0.55]
    assert names(detect(cockpit, "the code has a random seed", "--threshold", "0.6")) == []


def test_too_little_says_so(cockpit, thread):
    assert cockpit.json("confound", "check") == []
    assert "too little" in detect(cockpit, "cache")["summary"]
    nothing = detect(cockpit, "The preseeded bicycle is red")
    assert (nothing["domain_confidence"], names(nothing)) == (None, [])
    assert cockpit.error("confound", "check", "--threshold", "nan")["code"] == "USAGE"
    assert cockpit.error("confound", "check", "--domain", "astrology")["code"] == "UNKNOWN_DOMAIN"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_lab_adds_a_domain_and_changes_a_built_in_one(cockpit, lab, encoding):
    (folder := lab.folder / "confounds").mkdir()
    (folder / "Astronomy.TOML").write_text(OWN, encoding, newline="\r\n")
    more = '[[confound]]\nid = "caching"\ncues = ["varnish"]\n[[confound]]\nid = "random_seeds"\nenabled = false\n'
    (folder / "computer_science.toml").write_text(more)
    found = detect(cockpit, "In this TELESCOPE, distant ones are brighter")
    assert (found["domain"], names(found)) == ("astronomy", ["malmquist_bias"])
    assert names(detect(cockpit, "Bright galaxies are distant")) == []
    assert names(detect(cockpit, "The server behind Varnish has a random seed")) == ["caching"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (OWN.replace("question", "qestion"), "line 7"),
        (OWN.replace('"distant ... bright*"', '"*"'), "has no word"),
        (OWN + "likelihood = 2", "line 8"),
        (OWN.partition("\n")[2], "cues is missing"),
        ("confound = 3", "line 1"),
        ("format = 2", "Upgrade"),
    ],
)
def test_a_broken_library_names_its_file_and_fault(cockpit, lab, text, said):
    (lab.folder / "confounds").mkdir()
    (lab.folder / "confounds/sky.toml").write_text(text)
    message = cockpit.error("confound", "list")["message"]
    assert "sky.toml" in message and said in message


def test_a_tests_words_count_and_a_confound_is_raised_once(cockpit, thread):
    test = fence("ADD", "tests", name="T", procedure="Time it on a laptop.", expected_outcomes={"H1": "x"})
    cockpit.say("BlueLake", fence("ADD", "hypotheses", name="More", claim="There is more to do.") + test)
    assert names(cockpit.json("confound", "check", "H1")[0]) == ["noisy_machines"]
    cockpit.json("confound", "raise", "noisy-machines", "H1")
    assert (items(cockpit)["C1"]["target"], items(cockpit)["H1"]["state"]) == ("H1", "under_attack")
    assert cockpit.json("confound", "check")[0]["raised"] == {"noisy_machines": "C1"}
    assert cockpit.error("confound", "raise", "noisy_machines", "H1", status=1)["code"] == "NO_CHANGE"
