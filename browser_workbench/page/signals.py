"""Things that cut a step short. `step.py` turns each into a reply or a refusal."""


class DocumentChanged(Exception):
    """The document that a call was meant for is leaving, or has left."""


class DialogOpened(Exception):
    """A dialog blocks the page until it is answered."""
