"""From a person's joints over time to gesture events."""
