"""Finding people, following them, and their joints in pixels and metres."""
