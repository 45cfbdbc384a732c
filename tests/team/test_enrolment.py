def test_hosts_with_one_url_are_one_lab_and_each_enrols_its_own_key_on_first_write(ada, bob):
    ada.json("session", "start", "--thread-id", "T", "--question", "Why?", "--agent", "A=external:test_designer")
    bob.json("key", "show")
    assert bob.json("verify")["ok"] and len(bob.json("key", "list")) == 1
    bob.say("A", "from the other host", "A note")
    assert ada.json("mail", "thread")[-1]["body"] == "from the other host"
    assert [key["here"] for key in ada.json("key", "list")] == [True, False]
    assert [key["here"] for key in bob.json("key", "list")] == [False, True]
    assert len(ada.json("verify")["keys"]) == 2
    assert not (bob.root / ".cockpit" / "ledger.db").exists()
