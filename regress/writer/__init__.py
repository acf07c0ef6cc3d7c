"""Exact values to text. `style` is the only place that rounds; each other module lays out one kind of report."""
