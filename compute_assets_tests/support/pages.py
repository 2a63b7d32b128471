"""Reading web pages without a browser."""

import json
import re
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    """Its `text` as a reader without JavaScript has it, its `ids`, its `links`, and the files that it `loads`."""

    def __init__(self, markup):
        super().__init__()
        self.text, self.ids, self.links, self.loads, self._hidden = "", set(), [], [], False
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self._hidden = tag in ("script", "style")
        self.ids.add(found.get("id"))
        self.links += [found["href"]] if "href" in found else []
        self.loads += [found["src"]] if "src" in found else []

    def handle_endtag(self, tag):
        self._hidden = False

    def handle_data(self, data):
        self.text += "" if self._hidden else data


def visible_text(markup):
    return Page(markup).text


def page_data(markup):
    """What a page's scripts draw, unpacked as elements.js does it."""
    values = json.loads(re.search(r'id="data">(.*?)</script>', markup)[1])

    def at(place):
        if isinstance(value := values[place], dict):
            keys, *cells = map(at, value[""])
            return dict(zip(keys, cells, strict=True))
        return [*map(at, value)] if isinstance(value, list) else value

    return at(-1)


def by_the_method(markup):
    """A brief without its second form, by the extended tiers."""
    return re.sub("<template.*</template>", "", markup, flags=re.DOTALL)


def broken_links(site):
    """Links inside the site that lead to no file or no part of one, and files that are loaded from outside it."""
    pages = {path.resolve(): Page(path.read_text(encoding="utf-8")) for path in site.rglob("*.html")}
    broken = []
    for path, page in pages.items():
        broken += [(path.name, address) for address in page.loads if urlsplit(address).netloc]
        for address in map(urlsplit, [*page.links, *page.loads]):
            target = (path.parent / unquote(address.path)).resolve() if address.path else path
            inside = target.is_file() and target.is_relative_to(site.resolve())
            if not address.scheme and not (inside and (not address.fragment or address.fragment in pages[target].ids)):
                broken.append((path.name, address.geturl()))
    return broken
