"""Drafts a mapping from an OpenAPI document; `draft.draft_mapping` is the way in."""
