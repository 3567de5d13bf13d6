"""Live sources: feeds, Telegram, Bluesky, Mastodon and folders, read into the topic."""
