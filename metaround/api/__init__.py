"""The verbs: they turn what users pass into the types of the layers below."""
