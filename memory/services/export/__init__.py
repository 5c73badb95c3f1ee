"""The audit export, and reading one back."""
