"""The brief: what happened in a period, for someone who has two minutes.

`counting` asks the views for its `content`, `outline` puts that into words, and `formats` lays the words out.
"""
