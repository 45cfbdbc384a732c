"""An author's own ids stay its own, or the reference goes back to it. None lands on another item."""

import pytest

from cockpit.protocol.schema import HYPOTHESES
from tests.protocol.building import Group, codes, hypothesis
from tests.support import fence

NAMES = ("Cache", "Linker", "Noise")
BLIND = {"hidden": ["H1", "H2"]}
either_round = pytest.mark.parametrize("setting", [{}, BLIND], ids=["open", "blind"])


@pytest.fixture
def group():
    group = Group()
    group.say(hypothesis("Disk"), hypothesis("Clock"))
    return group


def trial(field="expected_outcomes", **outcomes):
    return fence("ADD", "tests", procedure="Time it.", **{field: outcomes})


def by_title(group, field="expected_outcomes"):
    return {group.artifact.items[key].title: text for key, text in group["T1"].get(field, {}).items()}


def named(form):
    return [fence("ADD", "hypotheses", name=form.format(n, name), claim=name) for n, name in enumerate(NAMES, 1)]


@either_round
def test_a_third_alternatives_outcome_stays_with_it(group, setting):
    names = ("H1: Cache", "H2: Linker", "H3 (Third Alternative): Noise")
    reading = group.say(*map(hypothesis, names), trial(H2="linker", H3="noise"), author="Bob", **setting)
    assert (reading.rejections, by_title(group)) == ([], {"Linker": "linker", "Noise": "noise"})
    assert group["H5"]["third_alternative"] is True


FORMS = ["H{}. {}", "H{}) {}", "[H{}] {}", "(H{}) {}", "**H{}**: {}", "**H{}:** {}", "H{}—{}", "H{}:{}", "h{}: {}"]
FORMS += ["H-00{} - {}", "H_{}: {}", "Hypothesis {}: {}", "Hypothesis H{} – {}", "H{} {}", "{1} (H{0})", "{1} [H{0}]"]


@either_round
@pytest.mark.parametrize("form", FORMS)
def test_an_id_in_a_name_is_the_authors_own(group, setting, form):
    reading = group.say(*named(form), trial("checks", H2="a > 1", H3="a < 1"), author="Bob", **setting)
    assert (reading.rejections, group["T1"]["checks"]) == ([], {"H4": "a > 1", "H5": "a < 1"})


@pytest.mark.parametrize("name", ["H2 receptor", "H3K27 methylation", "H2O: too little", "H-bond", "H1.5 binding"])
def test_a_name_that_only_looks_like_an_id_is_kept(group, name):
    group.say(hypothesis(name), author="Bob")
    assert group["H3"]["name"] == name


@either_round
@pytest.mark.parametrize("heading", ["### H{}: {}\n", "**H{} — {}**\n", "- H{}: the {} is to blame\n", "## H{}\n"])
def test_an_id_in_a_heading_is_the_authors_own(group, setting, heading):
    parts = [heading.format(n, name) + hypothesis(name) for n, name in enumerate(NAMES, 1)]
    group.say(*parts, trial(H2="linker", H3="noise"), author="Bob", **setting)
    assert by_title(group) == {"Linker": "linker", "Noise": "noise"}


@either_round
def test_every_id_of_an_item_holds_in_a_later_message_and_in_every_field(group, setting):
    first, second = hypothesis("H1: Cache", id="H-cache"), hypothesis("Linker", id="H2-linker")
    group.say(first, second, author="Bob", **setting)
    attack = fence("ADD", "critiques", attack="Small.", target="H1 (cache)")
    test = fence("ADD", "tests", discriminates="H1-H2", expected_outcomes={"H-cache": "a", "H2": "b"})
    group.say(attack, test, author="Bob", **setting)
    assert (group["C1"]["target"], group["T1"]["discriminates"]) == ("H3 (cache)", "H3-H4")
    assert by_title(group) == {"Cache": "a", "Linker": "b"}


@either_round
def test_ids_that_the_order_implies_are_the_authors_own(group, setting):
    reading = group.say(*map(hypothesis, NAMES), trial(H1="a", H2="b", H3="c"), author="Bob", **setting)
    assert by_title(group) == dict(zip(NAMES, "abc", strict=True))
    assert "read 'H3' as H5" in [repair.message for repair in reading.repairs]


@either_round
def test_an_author_counts_on_from_the_ids_that_it_wrote(group, setting):
    parts = hypothesis("H1: Cache"), hypothesis("H2: Linker"), hypothesis("Noise")
    group.say(*parts, trial(H2="linker", H3="noise"), author="Bob", **setting)
    assert by_title(group) == {"Linker": "linker", "Noise": "noise"}


def test_an_author_who_has_looked_uses_the_real_ids(group):
    group.say(hypothesis("Cache"), trial(H1="disk", H3="cache"), author="Bob")
    assert by_title(group) == {"Disk": "disk", "Cache": "cache"}


def test_in_a_later_round_the_count_starts_after_what_was_shown(group):
    group.round = 2
    group.say(hypothesis("Net"))
    group.say(hypothesis("Cache"), trial(H1="disk", H3="cache"), author="Bob")
    assert by_title(group) == {"Disk": "disk", "Cache": "cache"}


def test_what_a_prompt_showed_in_this_round_is_known_by_its_real_id(group):
    group.say(hypothesis("Cache"), trial(H1="disk"), author="Bob", shown=group.seq + 1)
    assert by_title(group) == {"Disk": "disk"}


def test_a_number_with_two_meanings_goes_back_with_a_way_to_say_each(group):
    [rejection] = group.say(*map(hypothesis, NAMES), trial(H2="b"), author="Bob").rejections
    assert (rejection.code, by_title(group)) == ("UNCLEAR_REFERENCE", {})
    assert "H2 may mean your own 'Linker' or 'Clock' by Ann" in rejection.message
    assert 'write "Linker" or "Clock"' in rejection.fix
    group.say(fence("EDIT", "tests", "T1", expected_outcomes={"Linker": "b", "Clock": "c"}), author="Bob")
    assert by_title(group) == {"Linker": "b", "Clock": "c"}


def test_namesakes_are_told_apart_by_compound_ids(group):
    kill = fence("KILL", "hypotheses", "H1", reason="No.")
    [rejection] = group.say(hypothesis("Disk"), kill, author="Bob", sessions=["rs1"]).rejections
    assert '"H-RS1-003" or "H-RS1-001"' in rejection.fix
    group.say(kill.replace("H1", "H-RS1-001"), author="Bob", sessions=["rs1"])
    assert [item.id for item in group.artifact.live(HYPOTHESES)] == ["H2", "H3"]


@pytest.mark.parametrize(
    ("keys", "titles"), [("H1 H3", ["Cache", "Noise"]), ("H3 H4", ["Cache", "Linker"]), ("H3", [])]
)
def test_a_later_message_of_a_blind_round_may_use_the_ids_that_a_tool_gave_back(group, keys, titles):
    group.say(*map(hypothesis, NAMES), author="Bob", **BLIND)
    reading = group.say(trial(**dict.fromkeys(keys.split(), "a")), author="Bob", **BLIND)
    assert (list(by_title(group)), bool(reading.rejections)) == (titles, not titles)


@pytest.mark.parametrize(
    ("message", "setting"),
    [
        (trial(H1="a guess"), BLIND),
        (trial(H3="a guess"), {"blind": True}),
        (trial("checks", H3="a > 1"), {}),
        (hypothesis("H1: Cache") + hypothesis("H1: Linker") + trial(H1="a"), {}),
        (hypothesis("H1: Cache") + trial(H1="a", H3="b"), {}),
        (hypothesis("H1: Cache") + trial(H1="a", H2="b"), {}),
    ],
)
def test_a_number_that_its_author_cannot_know_lands_nowhere(group, message, setting):
    assert codes(group.say(message, author="Bob", **setting).rejections) == ["UNCLEAR_REFERENCE"]
    assert group["T1"] == {"procedure": "Time it."}


def test_a_name_does_not_reach_a_hidden_rival(group):
    group.say(trial(Disk="a"), author="Bob", **BLIND)
    assert group["T1"]["expected_outcomes"] == {"Disk": "a"}
