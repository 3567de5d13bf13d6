"""Tokens, stems, class models and the query language."""
