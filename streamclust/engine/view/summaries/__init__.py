"""What is said of one story: its headlines, keywords, languages and first message."""
