"""The work: projects, items, tasks, assignments, results and rounds."""
