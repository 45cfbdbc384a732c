"""Debates and the tribunal: agents speak in turn, and their objections become critiques."""
