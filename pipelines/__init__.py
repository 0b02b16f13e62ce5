"""What users call: the command line, configs, stages, reports and benchmarks."""
