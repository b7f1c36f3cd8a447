"""The study report: should people, the model, or both do this job?

This file stays empty, since `ccf --help` imports `commands` before Django is set up. Start at `figures.study_report`.
"""
