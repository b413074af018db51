"""Workflows that compare models and rank inputs. They return data and print nothing."""
