"""Everything that imports Ray."""

from engine.extras import require_extra

require_extra("cluster", "ray")
