"""Readers of an exams office's tables, and of the benchmarks' files."""
