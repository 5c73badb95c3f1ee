"""Encryption of the embedded store with SQLCipher. Without TEMBORY_STORE_KEY, SQLCipher is never imported."""
