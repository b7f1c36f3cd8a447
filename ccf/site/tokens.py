"""Tokens are shown once and stored only as digests. They are random, so a fast hash is enough."""

import secrets
from hashlib import sha256


def digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


def new_token() -> str:
    return secrets.token_hex(20)
