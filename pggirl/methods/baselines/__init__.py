"""The typologies that the field used before. All are reconstructions: the paper specifies none."""
