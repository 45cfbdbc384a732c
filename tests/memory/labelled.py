"""Holds the model-labelled hypotheses in hypotheses.txt against the killed ones."""

from pathlib import Path

from cockpit.instruments.similarity import Sketch, repeated


def groups(*, held_out):
    """Each is a question and its lines, as (mark, claim, mechanism). The killed hypothesis is first."""
    text = Path(__file__).with_name("hypotheses.txt").read_text().split("\nheld out\n")[held_out]
    blocks = [block.strip().splitlines() for block in text.split("\n? ")[1:]]
    return [(question, [(line[0], *line[2:].split(" | ")) for line in lines]) for question, *lines in blocks]


def warned(*, held_out):
    """By kind, whether each hypothesis is taken for the killed one."""
    sketched = [
        [(mark, Sketch.of(claim, mechanism, question=question)) for mark, claim, mechanism in lines]
        for question, lines in groups(held_out=held_out)
    ]
    found = {"rewordings": [], "rivals": [], "unrelated": []}
    for own in sketched:
        for group in sketched:
            for mark, sketch in group[group is own :]:
                kind = "unrelated" if group is not own else "rewordings" if mark == "=" else "rivals"
                found[kind].append(any(repeated(sketch, [own[0][1]])))
    return found
