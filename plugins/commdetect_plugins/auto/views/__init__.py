"""Communities that several views share, with each view weighted by what it knows of them."""
