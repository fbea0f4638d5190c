"""A sparse Poisson factorization that learns how much the communities overlap."""
