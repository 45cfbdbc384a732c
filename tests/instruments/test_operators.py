import pytest

from cockpit.instruments.operators import card_named, cards
from cockpit.protocol.schema import BY_PREFIX


def test_there_are_fourteen_operators_and_potency_check():
    assert "".join(card.symbol for card in cards().values()) == "⊘𝓛≡✂⟂↑⊕◊ΔE∿†⌂🔧⊞🎭"
    assert {prefix for card in cards().values() for prefix in card.applies_to} == set(BY_PREFIX)
    assert all(card_named(card.name) is card for card in cards().values())


@pytest.mark.parametrize("written", ["level_split", "LEVEL-SPLIT", "Level‑split", " level split ", "⊘"])
def test_a_card_is_found_by_any_spelling(written):
    assert card_named(written).id == "level_split"
