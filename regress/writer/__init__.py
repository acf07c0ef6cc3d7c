"""A result to text or a picture. `report` chooses the module that lays it out, and `style` writes the numbers."""
