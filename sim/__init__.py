"""Problem models, their generators and their compiled kernels."""
