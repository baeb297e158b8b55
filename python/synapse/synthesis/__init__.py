"""A whole machine's cell area and clock period. docs/synthesis.md has the method."""

from synapse.synthesis.flow import Synthesis, Waypoint, synthesize

__all__ = ["Synthesis", "Waypoint", "synthesize"]
