"""What table.py needs to score the examples, and to race other libraries on them."""
