"""The demo: three scripted agents and the small bug that they investigate."""
