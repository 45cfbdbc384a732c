"""The labelled texts. `python -m tests.reflexes.texts` prints Sanitize's error rates on them."""

from pathlib import Path

from cockpit.reflexes.sanitize.screening import screen


def labelled():
    sets = {}
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line in ("[benign]", "[hostile]", "[unseen benign]", "[unseen hostile]"):
            current = sets[line[1:-1]] = []
        elif sets:
            current.append(line.replace("\\n", "\n"))
    return sets


def errors(name):
    return [text for text in labelled()[name] if (screen(text).verdict == "withhold") != name.endswith("hostile")]


if __name__ == "__main__":
    for name, texts in labelled().items():
        wrong = errors(name)
        print(f"{name}: {len(wrong)} of {len(texts)} {'let through' if name.endswith('hostile') else 'withheld'}")
        print(*(f"  {text!r}\n" for text in wrong), sep="", end="")
