"""Summaries: what the model is asked, how its answer is read and checked, and what stands in without one."""
