"""The filter for spam and chatter."""
