"""A small modulo scheduler, as a start for your own. docs/outside-mappers.md has the formats.

    synapse compile KERNEL --emit graph -o graph.json
    python greedy.py graph.json > mapping.json
    synapse run KERNEL --mapping mapping.json

It places each node after its users, as late as it can, and routes its value to them at once.
It never takes a choice back: where it is stuck, it starts again, and in time with a larger II.
"""

import itertools
import json
import random
import sys
from collections.abc import Hashable, Iterable, Iterator
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Tile = tuple[int, int]
# Who has each resource. Two bookings by one owner do not collide.
Bookings = dict[Hashable, Hashable]

ATTEMPTS_AT_EACH_II = 8
FAR = 10**6


class Array:
    def __init__(self, description: Json) -> None:
        self.limits = description
        self.units = {tuple(tile["at"]): set(tile["units"]) for tile in description["tiles"]}
        # From each tile: (the hop, where it leads, its steps). A register file serves as a link
        # from a tile to itself, which is simple, though a register could keep a value longer.
        self.moves: dict[Tile, list[tuple[tuple[str, int], Tile, int]]] = {}
        for tile in description["tiles"]:
            at = tuple(tile["at"])
            self.moves[at] = [(("file", file), at, 1) for file in range(tile["register_files"])]
        for link in description["links"]:
            move = ("link", link["id"]), tuple(link["to"]), link["latency"]
            self.moves[tuple(link["from"])].append(move)
        self.distances = {tile: self._distances_from(tile) for tile in self.units}

    def _distances_from(self, start: Tile) -> dict[Tile, int]:
        distances = dict.fromkeys(self.units, FAR) | {start: 0}
        reached = [start]
        for tile in reached:
            for _, there, steps in self.moves[tile]:
                if distances[tile] + steps < distances[there]:
                    distances[there] = distances[tile] + steps
                    reached.append(there)
        return distances


def book(bookings: Bookings, choices: Iterable[Hashable], owner: Hashable) -> bool:
    """Take the first of the resources that is free."""
    return any(bookings.setdefault(choice, owner) == owner for choice in choices)


def users_first(program: Json) -> list[list[Json]]:
    """The nodes, each before those that it depends on. Those that share a step come together."""
    nodes = program["nodes"]
    leader = [n["id"] if n["same_time_as"] is None else n["same_time_as"] for n in nodes]
    users: dict[int, list[int]] = {node: [] for node in leader}
    for edge in program["edges"] + program["orderings"]:
        if edge["distance"] <= 0 and leader[edge["from"]] != leader[edge["to"]]:
            users[leader[edge["from"]]].append(leader[edge["to"]])
    order = TopologicalSorter(users).static_order()
    return [[node for node in nodes if leader[node["id"]] == first] for first in order]


class Attempt:
    def __init__(self, array: Array, program: Json, ii: int, seed: int) -> None:
        self.array, self.program, self.ii = array, program, ii
        self.random = random.Random(seed)
        self.places: dict[int, tuple[Tile, int]] = {}
        self.bookings: Bookings = {}
        self.routes: list[Json] = []

    def run(self) -> Json | None:
        if not all(self.place(nodes) for nodes in users_first(self.program)):
            return None
        # Times ran backward from 0, and a mapping's start there.
        times = [time for _, time in self.places.values()]
        if max(times) - min(times) >= self.array.limits["max_stages"] * self.ii:
            return None
        for hop in (hop for route in self.routes for hop in route["hops"] if "until" in hop):
            hop["until"] -= min(times)
        placements = [
            {"node": node, "tile": tile, "time": time - min(times)}
            for node, (tile, time) in sorted(self.places.items())
        ]
        name = self.program["name"]
        return {"name": name, "ii": self.ii, "placements": placements, "routes": self.routes}

    def place(self, nodes: list[Json]) -> bool:
        own = {node["id"] for node in nodes}
        known = own | self.places.keys()
        edges = [
            edge
            for edge in self.program["edges"] + self.program["orderings"]
            if (ends := {edge["from"], edge["to"]}) & own and ends <= known
        ]
        for tile, time in self.candidates(nodes[0], [e for e in edges if e["to"] not in own]):
            self.places.update(dict.fromkeys(own, (tile, time)))
            bookings = dict(self.bookings)
            routes: list[Json] = []
            if all(self.book_node(node, bookings) for node in nodes) and all(
                self.connect(edge, bookings, routes) for edge in edges
            ):
                self.bookings = bookings
                self.routes += routes
                return True
        return False

    def candidates(self, node: Json, uses: list[Json]) -> Iterator[tuple[Tile, int]]:
        """Tiles and times that its users allow, the latest first."""
        tiles = [tile for tile, units in self.array.units.items() if units >= set(node["units"])]
        if node["tile"] is not None:
            tiles = [tuple(node["tile"])]
        elif node["same_tile_as"] in self.places:
            tiles = [self.places[node["same_tile_as"]][0]]
        self.random.shuffle(tiles)
        latest = {tile: min((self.latest(e, tile) for e in uses), default=0) for tile in tiles}
        choices = itertools.product(tiles, range(self.ii + 4))
        for tile, earlier in sorted(choices, key=lambda choice: choice[1] - latest[choice[0]]):
            if latest[tile] > -FAR // 2:
                yield tile, latest[tile] - earlier

    def latest(self, edge: Json, tile: Tile) -> int:
        """The last time at which the edge's source may run on that tile."""
        target, time = self.places[edge["to"]]
        if edge.get("routed"):
            time -= max(self.array.distances[tile][target], edge["min_travel"])
        return int(time + edge["distance"] * self.ii - edge["latency"])

    def book_node(self, node: Json, bookings: Bookings) -> bool:
        tile, time = self.places[node["id"]]
        slot, resource = time % self.ii, node["resource"]
        immediate = node["immediate"]
        if immediate is not None and not book(bookings, [("immediate", tile, slot)], immediate):
            return False
        if resource == "stationary":
            return book(bookings, [(resource, tile)], node["id"])
        if resource == "tap" and not book(bookings, [("stationary", tile)], "taps"):
            return False
        if resource in ("unit", "tap"):
            return book(bookings, [(resource, tile, slot)], node["id"])
        if resource is None:
            return True
        ports = range(self.array.limits["load_ports"] if resource == "load_port" else 1)
        contexts = range(len(ports) * self.array.limits["stream_contexts"])
        return book(bookings, [(resource, tile, slot, p) for p in ports], node["id"]) and book(
            bookings, [(resource, tile, context) for context in contexts], node["id"]
        )

    def connect(self, edge: Json, bookings: Bookings, routes: list[Json]) -> bool:
        tile, time = self.places[edge["from"]]
        if time > self.latest(edge, tile):
            return False
        if not edge.get("routed"):
            return True
        target, used = self.places[edge["to"]]
        end = used + edge["distance"] * self.ii - (edge["latency"] - edge["ready"])
        seen: set[tuple[Tile, int]] = set()

        def hops_from(at: Tile, step: int) -> list[Json] | None:
            """A depth-first search, which books the hops of the route that it finds."""
            if (at, step) in seen or step + self.array.distances[at][target] > end:
                return None
            if step == end:
                return []
            seen.add((at, step))
            for (kind, number), there, steps in self.array.moves[at]:
                resource = (kind, number, at, step % self.ii)
                was_free = resource not in bookings
                if not book(bookings, [resource], (edge["from"], step)):
                    continue
                if (rest := hops_from(there, step + steps)) is not None:
                    return [{kind: number} | ({"until": step + 1} if kind == "file" else {}), *rest]
                if was_free:
                    del bookings[resource]
            return None

        hops = hops_from(tile, time + edge["ready"])
        routes.append({"to": edge["to"], "operand": edge["operand"], "hops": hops})
        return hops is not None


def map_program(array: Array, program: Json) -> Json:
    for ii in range(program["bounds"]["min_ii"], array.limits["max_ii"] + 1):
        for seed in range(ATTEMPTS_AT_EACH_II):
            if mapping := Attempt(array, program, ii, seed).run():
                return mapping
    sys.exit(f"found no mapping of {program['name']}")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    graph = json.loads(Path(sys.argv[1]).read_bytes())
    if (graph.get("format"), graph.get("version")) != ("synapse-graph", 1):
        sys.exit(f"{sys.argv[1]} is not version 1 of what `synapse compile --emit graph` writes")
    array = Array(graph["array"])
    programs = [map_program(array, program) for program in graph["programs"]]
    print(json.dumps({"format": "synapse-mapping", "version": 1, "programs": programs}))


if __name__ == "__main__":
    main()
