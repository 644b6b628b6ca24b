"""Ways to make one random call. A recipe aims for a valid call, and the builder drops those that are not."""

from __future__ import annotations

from differential.builder import Recipe
from differential.recipes import arithmetic, control, layout, networks

RECIPES: list[Recipe] = [*arithmetic.RECIPES, *control.RECIPES, *layout.RECIPES, *networks.RECIPES]
