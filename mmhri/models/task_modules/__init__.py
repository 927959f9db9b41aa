"""Parts without weights."""
