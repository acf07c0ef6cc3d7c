"""A report's values to text or a picture. Nothing here computes: `text` chooses the layout, and `style` the digits."""
