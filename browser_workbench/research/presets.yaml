# The presets that ship with the program. To change one or add your own, write research.yaml in the
# state folder in this form: a preset there replaces the one of the same name here.
web:
  - {source_id: duckduckgo, url_template: "https://html.duckduckgo.com/html/?q={query}"}
  - {source_id: bing, url_template: "https://www.bing.com/search?q={query}"}
  - {source_id: brave, url_template: "https://search.brave.com/search?q={query}"}
  - {source_id: wikipedia, url_template: "https://en.wikipedia.org/w/index.php?search={query}"}
code:
  - {source_id: github, url_template: "https://github.com/search?type=repositories&q={query}"}
  - {source_id: stackoverflow, url_template: "https://stackoverflow.com/search?q={query}"}
  - {source_id: hackernews, url_template: "https://hn.algolia.com/?q={query}"}
  - {source_id: mdn, url_template: "https://developer.mozilla.org/en-US/search?q={query}"}
papers:
  - {source_id: arxiv, url_template: "https://arxiv.org/search/?searchtype=all&query={query}"}
  - {source_id: semanticscholar, url_template: "https://www.semanticscholar.org/search?q={query}"}
  - {source_id: pubmed, url_template: "https://pubmed.ncbi.nlm.nih.gov/?term={query}"}
