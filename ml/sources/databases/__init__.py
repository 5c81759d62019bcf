"""What the readers of relational research databases share."""
