"""What the app in the browser asks of Python. Like all but `tallymark` and `tallymark.compat`, it is internal.

The page keeps the user's *settings*: the keywords of `evaluate`, and a few of the app's own. It sends them with each
request, and gets back HTML in which every control carries the *change* that it makes to them. So the page's scripts
know no option, metric or rule.
"""
