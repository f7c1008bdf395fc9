"""The Classes tab: one mixture per class, class brushes, and speakers."""
