"""What reaches an agent's terminal, byte for byte, and what must not."""

import os
import subprocess

from panes import deliver
from panes.deliver import Delivery
from tests.crew import terminal
from tests.support import wait_for

START, END = b"\x1b[200~", b"\x1b[201~"


def test_pitfall_codex_takes_enter_as_a_newline(crew):
    agents = [crew.add(f"Deaf{ms}", deaf_ms=ms) for ms in (0, 120, 800)]
    agents += [crew.add(f"Plain{ms}", deaf_ms=ms, look="plain") for ms in (0, 120, 800)]
    # In these two Enter moves the cursor, which confirms nothing.
    late, moving = (crew.add(f"Moves{ms}", deaf_ms=ms, look="plain", newline=True) for ms in (800, 10**9))
    never = [moving, crew.add("Never", deaf_ms=10**9), crew.add("PlainNever", deaf_ms=10**9, look="plain")]
    receipts = crew.cockpit.json("send", "--wait", "60", "go on", status=1)
    assert [receipt["status"] for receipt in receipts] == ["delivered"] * 7 + ["uncertain"] * 3
    assert [agent.prompts for agent in agents + never] == [["go on"]] * 6 + [[]] * 3
    assert [text.strip() for text in late.prompts] == ["go on"]
    assert [agent.received.count(b"go on") for agent in agents + never] == [1] * 9


def test_pitfall_tmux_3_7_turns_paste_markers_into_text(crew):
    """tmux writes the markers itself, so no buffer holds an escape for any version to mangle."""
    agent = crew.add("Ann", look="plain")
    crew.deliver("Ann", "one\x1b[201~\rtwo\x03\x04\x9b201~ end;")
    assert agent.received == START + b"one[201~\ntwo201~ end;" + END + b"\r"
    assert crew.tmux("list-buffers") == ""


def test_pitfall_only_the_tail_of_a_long_prompt_arrives(crew, tmp_path):
    agent = crew.add("Ann")
    texts = ["".join(f"{number:07d}-" for number in range(size))[:size] for size in (1023, 1025, 4097, 100_000)]
    texts.append('-n "é" \\ 日本語 👩‍🔬\t#{pane_id} #(true) $HOME;\n\n  indented\n' * 12_000 + "end")
    for text in texts:
        (tmp_path / "prompt").write_text(text)
        crew.cockpit.json("send", "--wait", "60", "--file", tmp_path / "prompt")
    assert agent.prompts == texts


def test_pitfall_a_notification_approves_a_permission_prompt(crew):
    agents = [crew.add("Asks", show="approval"), crew.add("Trusts", show="trust")]
    crew.reach("approval", "Asks")
    crew.reach("blocked", "Trusts")
    receipts = [crew.send("Asks", "direct"), *crew.cockpit.json("send", "to all", status=1)]
    crew.cockpit.json("mail", "send", "--to", "Asks,Trusts", "--body", "wake up")
    held = [crew.settle(receipt, "held") for receipt in receipts]
    assert [one["reason"] for one in held] == [*["is waiting for an approval"] * 2, "asks whether to trust this folder"]
    for receipt in receipts:
        assert crew.cockpit.error("queue", "release", receipt["prompt_id"], status=1)["code"] == "NOT_RELEASABLE"
    assert crew.cockpit.error("agent", "interrupt", "Asks", status=1)["code"] == "DIALOG_OPEN"
    assert [agent.received for agent in agents] == [b"", b""]

    agents[0].order(show="idle")
    crew.settle(receipts[1], "delivered")
    assert agents[0].prompts == ["direct", "to all"]


def test_pitfall_a_notification_approves_a_dialog_raised_after_the_paste(crew):
    agents = [crew.add("Ann", on_paste="approval"), crew.add("Bob", on_paste="approval", look="plain")]
    for receipt in crew.cockpit.json("send", "--wait", "40", "hello", status=1):
        assert (receipt["status"], "dialog opened" in receipt["reason"]) == ("uncertain", True)
    assert [(agent.received.endswith(END), agent.logged("answers")) for agent in agents] == [(True, [])] * 2


async def test_a_dialog_that_opens_between_the_look_and_the_paste_gets_no_byte(crew, unsupervised):
    agent = crew.add("Ann")
    crew.reach("idle", "Ann")
    tmux = crew.lab.tmux
    frame = tmux.frame(pane := tmux.panes()[0])

    def begin():
        agent.order(show="approval")
        return wait_for(lambda: "proceed?" in crew.screen("Ann"))

    assert await Delivery(tmux, crew.lab.profiles.get("claude"), pane, "hi", False, begin, None).run(frame) is None
    agent.order()
    assert (agent.received, crew.tmux("list-buffers")) == (b"", "")


def test_pitfall_mail_is_merged_into_the_persons_draft(crew):
    agents = [
        crew.add(f"{look}-{place}", look=look, draft="half typed", cursor_at_start=place == "start")
        for look in ("claude", "plain")
        for place in ("start", "end")
    ]
    crew.reach("idle", *(agent.name for agent in agents))
    receipts = crew.cockpit.json("send", "news", status=1)
    crew.cockpit.json("mail", "send", "--to", ",".join(agent.name for agent in agents), "--body", "more news")
    assert all("half-typed" in crew.settle(receipt, "held")["reason"] for receipt in receipts)
    assert "half-typed" in crew.status("claude-end")["needs_you"]
    assert crew.cockpit.error("queue", "release", receipts[0]["prompt_id"], status=1)["code"] == "NOT_RELEASABLE"
    assert [agent.received for agent in agents] == [b""] * 4

    for agent in agents:
        assert "half typed" in crew.cockpit.json("agent", "clear", agent.name)["cleared"]
    for agent, receipt in zip(agents, receipts, strict=True):
        crew.settle(receipt, "delivered")
        # The prompt that tells of the mail may have followed by now.
        assert agent.prompts[0] == "news"


def test_pitfall_a_suggestion_becomes_a_real_instruction(crew):
    dim, typed = crew.add("Dim", suggestion="delete the branch"), crew.add("Typed", draft="delete the branch")
    crew.reach("idle", "Dim", "Typed")
    assert crew.screen("Dim") == crew.screen("Typed")
    drafts = [crew.cockpit.json("agent", "explain", name)["draft"] for name in ("Dim", "Typed")]
    assert drafts == ["", "delete the branch"]
    crew.deliver("Dim", "hello")
    assert (dim.prompts, b"delete" in dim.received, typed.received) == (["hello"], False, b"")


def test_copy_mode_synchronised_panes_a_c_locale_and_a_users_config_change_nothing(crew, monkeypatch):
    config = "set -g remain-on-exit off\nset -g base-index 7\nset -g default-command false\nset -g exit-unattached on\n"
    with open(os.path.expanduser("~/.tmux.conf"), "w") as file:
        file.write(config)
    monkeypatch.setenv("LC_ALL", "C")
    agent, neighbour = crew.stand_in("Zoë"), crew.stand_in("neighbour")
    adding = crew.cockpit.process("agent", "add", "--name", "Zoë", "--profile", "claude", "--", *agent.command())
    assert adding.communicate()[1] == ""
    pane = crew.reach("idle", "Zoë")["pane"]
    crew.tmux("split-window", "-h", "-d", "-t", pane, *neighbour.command())
    assert neighbour.start
    crew.tmux("set", "-w", "-t", pane, "synchronize-panes", "on", ";", "copy-mode", "-t", pane)
    sending = crew.cockpit.process("send", "--wait", "40", "naïve\n日本語")
    assert (sending.communicate()[1], sending.returncode) == ("", 0)
    neighbour.order()
    assert (agent.prompts, neighbour.received) == (["naïve\n日本語"], b"")
    assert len(crew.cockpit.json("agent", "list")) == 1


def test_text_that_the_operator_did_not_type_is_never_the_clis_syntax(crew, tmp_path):
    agent = crew.add("Ann", show="working")
    crew.reach("working", "Ann")
    (file := tmp_path / "prompt").write_text("!rm x\n@secret.txt a@b.example")
    crew.cockpit.json("send", "--file", file)
    crew.cockpit.json("queue", "edit", crew.send("Ann", "typed at first")["prompt_id"], "--file", file)
    crew.send("Ann", "/look at @mine.txt")
    raw = crew.send("Ann", "/clear", "--raw")
    assert crew.cockpit.error("queue", "edit", raw["prompt_id"], "--file", file, status=1)["code"] == "RAW_PROMPT"
    assert crew.cockpit.error("send", "--raw", "--file", file)["code"] == "USAGE"
    agent.order(show="idle")
    crew.settle(raw, "delivered")
    assert agent.prompts == [*["!rm x\n\\@secret.txt a@b.example"] * 2, "/look at @mine.txt", "/clear"]
    assert [text[0] for text in agent.logged("submits")] == ["C", "C", "C", "/"]


def test_parallel_sends_never_mix(crew):
    agents, texts = [crew.add("Ann"), crew.add("Bob")], [f"{letter * 3000}\n{letter}" for letter in "abcd"]
    senders = [crew.cockpit.process("send", "--wait", "60", text, stdout=subprocess.DEVNULL) for text in texts]
    assert [(sender.communicate()[1], sender.returncode) for sender in senders] == [("", 0)] * 4
    assert sorted(agents[0].prompts) == texts
    assert agents[1].prompts == agents[0].prompts


def test_clearing_the_input_box_waits_for_a_prompt_that_is_being_typed(crew):
    agent = crew.add("Ann", deaf_ms=800)
    crew.reach("idle", "Ann")
    receipt = crew.send("Ann", "hello", "--wait", "0")
    wait_for(lambda: b"hello" in agent.received)
    assert crew.cockpit.json("agent", "clear", "Ann")["cleared"] == ""
    crew.settle(receipt, "delivered")
    assert agent.prompts == ["hello"]


def test_a_prompt_reaches_a_pane_that_a_person_is_watching(crew):
    agent = crew.add("Ann")
    with terminal(crew.lab.tmux.argv("attach", "-t", crew.reach("idle", "Ann")["pane"]), 120, 40):
        wait_for(lambda: crew.lab.tmux.panes()[0].width == 120)
        crew.deliver("Ann", "hello")
    assert agent.prompts == ["hello"]


def test_a_cli_whose_hooks_are_silent_is_confirmed_by_its_screen(crew):
    agents = [crew.add(f"Then-{state}", on_submit=state) for state in ("idle", "working", "approval")]
    crew.deliver("all", "hello")
    assert [(agent.prompts, agent.logged("answers")) for agent in agents] == [(["hello"], [])] * 3


async def test_a_program_that_shows_nothing_after_enter_leaves_the_prompt_uncertain(crew, unsupervised, monkeypatch):
    monkeypatch.setattr(deliver, "_CONFIRM_SECONDS", 2)
    crew.run("Mute", "sh", "-c", "stty raw -echo; echo ready; exec cat > got")
    crew.reach("idle", "Mute")
    tmux = crew.lab.tmux
    frame = tmux.frame(pane := tmux.panes()[0])
    outcome = await Delivery(tmux, crew.lab.profiles.get("generic"), pane, "a\nb", False, lambda: True, None).run(frame)
    assert (outcome.status, (crew.lab.root / "got").read_bytes()) == ("uncertain", b"a\nb\r")
