"""From a question to a tested answer: the loop of `cockpit ask`, and the verdicts that any thread's tests give."""
