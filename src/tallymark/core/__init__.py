"""What every layer uses: formulas, labels, batches of rows, the counting and sorting kernels, text, options, errors."""
