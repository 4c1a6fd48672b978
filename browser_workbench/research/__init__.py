"""One query sent to several sources at once, with what each page showed kept as evidence."""
