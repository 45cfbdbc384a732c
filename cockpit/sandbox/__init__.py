"""Runs commands in copies of a project, confined by the operating system.

Other packages use `project`, `patches`, `runs` and `processes`. Behind them:

- Freezing: `freezing`, `frozen`, `history`, `git`, `caches`.
- Patches: `diffs` splits the text, `placing` finds each block, `reading` checks the paths, `applying` writes.
- What a run sees: `views`, `layers`, `copies`, `exposure`, `toolchains`, `grants`, `redirecting`.
- Starting it: `launching`, `keeper`, `bubblewrap`, `syscalls`, `seatbelt`, `ports`, `probing`, `denials`.
"""
