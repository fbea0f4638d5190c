"""What every other layer uses: errors, memory, progress, atomic writes, rows and factors."""
