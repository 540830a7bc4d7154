"""Camera, shadow and bounce rays as arrays, ready for any query."""

from .bounces import bounce_rays
from .cameras import View
from .lights import Emitter
from .rays import Rays
from .shadows import ShadowRays, shadow_batches

__all__ = ["Emitter", "Rays", "ShadowRays", "View", "bounce_rays", "shadow_batches"]
