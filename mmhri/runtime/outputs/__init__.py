"""Where results go: JSON Lines, pictures, video and previews."""
