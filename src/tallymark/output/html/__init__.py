"""Documents and charts as HTML, for a page or a notebook. The style and the scripts lie beside these modules."""
