"""Documents become terminal text, Markdown, JSON, a page, a workbook or a chart."""
