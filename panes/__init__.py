"""tmux and agent CLIs: spawn, watch, classify, deliver. Knows nothing of research."""
