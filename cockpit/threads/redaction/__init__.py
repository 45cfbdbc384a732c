"""Taking text out of a lab for good, while every proof still holds."""
