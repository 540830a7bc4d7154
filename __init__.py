"""RayLens: ray-cast inspection for Blender.

`core` needs NumPy alone, so nothing that needs Blender is imported until Blender asks for it.
"""

__version__ = "1.0.1"


def register() -> None:
    from .addon import registration

    registration.register()


def unregister() -> None:
    from .addon import registration

    registration.unregister()
