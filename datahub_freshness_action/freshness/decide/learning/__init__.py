"""What a table's past says about its rhythm and its clock, where nobody has declared them."""
