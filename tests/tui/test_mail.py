"""Reading, answering and acknowledging mail on screen; channels; and reservations."""

from cockpit.mail.letters import Letter
from cockpit.threads.mail import inbox, posting, reserving
from tests.support import until
from tests.tui.driving import running


def unread(lab, name="operator"):
    return inbox.counts(lab, name)["unread"]


async def test_the_operator_reads_answers_and_acknowledges_mail_and_settles_a_conflict(lab, thread):
    def send(sender, body, **more):
        return posting.send(lab, sender, Letter(body, **more)).message.id

    asked = send("Visitor", "May I [bold]rebuild[/]?", ack_required=True, importance="urgent")
    send("BlueLake", "Which runner?", to=["RedForest"], cc=["operator"], ack_seconds=0.001)
    for name, pattern in (("BlueLake", "src/"), ("RedForest", "*.py")):
        reserving.reserve(lab, name, [pattern])
    async with running(lab.root, (160, 40)) as ui:
        await ui.see("! Reservations conflict: BlueLake holds src/**, RedForest **/*.py")
        assert unread(lab) == 2
        await ui.press("m")
        await ui.see(
            "1 unread", "RedForest ✗ acknowledgement overdue", "! ack? Visitor (not on the roster) May I [bold]"
        )
        await ui.press("p")
        await ui.answer("The small one.")
        [answer] = inbox.fetch(lab, "BlueLake", limit=1, bodies=True).items
        assert (answer.body, answer.entry.sent.subject) == ("The small one.", "Re: Which runner?")
        await ui.go_to("May I")
        await ui.press("W")
        assert inbox.get(lab, "operator", asked).entry.acknowledged.keys() == {"operator"}
        await until(lambda: unread(lab) == 0)

        await ui.choose("Inboxes")
        await ui.go_to("RedForest")
        await ui.see("Inbox of RedForest 2 · 2 unread", "1 overdue")
        await ui.choose("Post to a channel")
        await ui.answer("Dev")
        await ui.answer("Ship it.")
        send("GreenValley", "Not yet.", channel="dev")
        await ui.choose("Channels")
        await ui.see("#dev 2 posts", "Ship it.", "Not yet.")
        await until(lambda: unread(lab) == 0)

        await ui.choose("Reservations")
        await ui.see("1 conflict", "overlaps RedForest's **/*.py")
        await ui.press("D", "y")
        assert [one.agent for one in reserving.active(lab, "operator")] == ["RedForest"]
