"""Anything with named columns, behind one `Table`: files, data frames, arrays, and several of them stacked."""
