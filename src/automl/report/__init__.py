"""The report: a plain summary of a model, drawn as one offline page. Start reading at `page.py`."""
