"""The method's fourteen operators and Potency-Check, as cards."""

from dataclasses import dataclass
from functools import cache

from cockpit.instruments import shipped
from cockpit.protocol.artifact import Item
from cockpit.protocol.schema import snake


@dataclass(frozen=True)
class Card:
    id: str
    name: str
    symbol: str
    summary: str
    detail: str
    when: list[str]
    questions: list[str]
    example: str
    pitfall: str
    # What an agent is told to send back.
    asks: str
    # The id prefixes of the items that it suits.
    applies_to: list[str]
    # Who gets it when nobody is named.
    roles: list[str]

    @property
    def title(self) -> str:
        return f"{self.symbol} {self.name}"

    def suits(self, item: Item) -> bool:
        return item.section.prefix in self.applies_to

    def markdown(self) -> str:
        """The card without its title."""
        when = "\n".join(f"- {line}" for line in self.when)
        questions = "\n".join(f"{number}. {line}" for number, line in enumerate(self.questions, 1))
        parts = (self.summary, self.detail, f"Use it when:\n{when}", f"Ask:\n{questions}")
        return "\n\n".join((*parts, f"Example: {self.example}", f"Pitfall: {self.pitfall}"))


@cache
def cards() -> dict[str, Card]:
    return {table["id"]: Card(**table) for table in shipped.tables("operators", "operator")}


def card_named(written: str) -> Card | None:
    """By id, name or symbol, in any letter case."""
    wanted = written.strip().casefold()
    by_symbol = next((card for card in cards().values() if card.symbol.casefold() == wanted), None)
    return by_symbol or cards().get(snake(written).replace("materialise", "materialize"))
