"""The recommended model. docs/ensemble.md explains the method and measures what each part adds."""
