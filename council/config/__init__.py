"""The policy, seat presets and prompts."""
