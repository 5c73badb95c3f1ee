"""A contact's profile: what the caller gives, and what users plainly say of themselves."""

from memory.engine.profile.given import given_profile
from memory.engine.profile.stated import stated_profile

__all__ = ["given_profile", "stated_profile"]
