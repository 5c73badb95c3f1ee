"""A contact's profile: what the caller gives, and what users plainly say of themselves."""

from memory.engine.profile.answers import possible_profile, profile_from
from memory.engine.profile.given import given_profile
from memory.engine.profile.preferences import PREFERENCES, added_up, split_preferences
from memory.engine.profile.stated import stated_profile

__all__ = [
    "PREFERENCES",
    "added_up",
    "given_profile",
    "possible_profile",
    "profile_from",
    "split_preferences",
    "stated_profile",
]
