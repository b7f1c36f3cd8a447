"""The people: identity, skills and routing, and whatever else needs both apps."""
