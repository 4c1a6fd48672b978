"""Browser backends. Other packages use `Backend`, `Browser` and `BrowserContext`, and never a browser's own session."""
