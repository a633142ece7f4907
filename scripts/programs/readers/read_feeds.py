"""Reads Atom feeds with feedparser, and prints the titles of each, newest first by their dates."""

import json
import sys

import feedparser

titles = []
for path in sys.argv[1:]:
    feed = feedparser.parse(path)
    if feed.bozo or feed.version != "atom10":
        sys.exit(f"{path} is no sound Atom feed: {feed.get('bozo_exception')}")
    entries = sorted(feed.entries, key=lambda entry: entry.updated_parsed, reverse=True)
    titles.append([entry.title for entry in entries])
print(json.dumps(titles))
