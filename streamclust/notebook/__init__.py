"""Stories as frames, a plot and a view, for work in a notebook."""
