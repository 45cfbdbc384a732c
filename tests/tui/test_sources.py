from tests.corpus.sources import INTERVIEW, write
from tests.protocol.building import hypothesis
from tests.tui.driving import running


async def test_a_misquotation_is_shown_over_the_real_words_and_leads_to_them(cockpit, thread):
    cockpit.json("corpus", "add", write("talk.md", INTERVIEW))
    cockpit.say("BlueLake", hypothesis("flue", claim='"it cracked in the second firing" (§1)'))
    async with running(cockpit.root, (160, 50)) as ui:
        await ui.press("r")
        await ui.see("Quoted: it cracked in the second firing", "§1: it cracked in the third firing")
        await ui.go_to("Quoted:")
        assert [span[0] for span in ui.main.line.text if "reverse" in span[1]] == ["second"]
        await ui.press("enter")
        await ui.see("▌ > cracked in the third firing")


async def test_files_are_added_excerpted_and_synced_and_help_leads_to_the_handbook(cockpit, thread):
    source = write("talk.md", INTERVIEW)
    async with running(cockpit.root, (160, 50)) as ui:
        await ui.choose("Add to the corpus")
        await ui.answer(source)
        write("talk.md", INTERVIEW.replace("the manual", "the handbook"))
        await ui.choose("Sync the corpus")
        await ui.choose("Put an excerpt")
        await ui.answer("3")
        await ui.see('"I never took an apprentice who had read the handbook."')
        await ui.press("escape", "?", "h")
        await ui.answer("broom")
        await ui.see("sweeping inconvenient facts")
        await ui.press("1")
        await ui.see("An observation that does not fit")
