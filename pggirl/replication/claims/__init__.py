"""The papers' claims, one module per chapter. Each verdict is computed by its stated rule."""
