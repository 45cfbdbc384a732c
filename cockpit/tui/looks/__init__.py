"""What a user can restyle: themes, layouts, glyphs and keys."""
