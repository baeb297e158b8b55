#include "compiler/schedule/search/bank_timing.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "compiler/backend/array/sharing.h"
#include "compiler/backend/array/streams.h"
#include "compiler/mapper/graph.h"
#include "compiler/mapper/retiming.h"
#include "compiler/schedule/nests/affine.h"

// The mapper gives the copies of an access any times that suit their routes. In one step they then
// belong to different iterations, and neighbouring elements no longer mean neighbouring banks.
namespace synapse::compiler {
namespace {

using tilearray::Node;

/// A value waits at most so many waves, which one register file holds.
constexpr int kMostWaves = 7;
constexpr int kMostBanks = 32;

/// One of the streams that move through a buffer in step, on the same port of its banks.
struct Lane {
  int node = 0;
  int slot = 0;
  int wave = 0;
  int slack = 0;  ///< The waves by which it may move.
};

struct LaneGroup {
  int direction = 0;  ///< Loads move to earlier waves, and stores to later ones.
  std::vector<Lane> lanes;
  int busiest = 0;  ///< The most lanes in one slot.
};

/// Both ends of an ordering may move, so each gets half of what it has to spare.
int slack_of(const mapper::Mapped& mapped, int id, int direction) {
  const mapper::Mapping& mapping = mapped.mapping;
  if (direction < 0 && !mapped.program.nodes[id].operands.empty()) return 0;
  int slack = kMostWaves;
  for (const tilearray::Ordering& ordering : mapped.program.orderings) {
    const int before = index(ordering.before);
    const int after = index(ordering.after);
    if ((direction < 0 ? after : before) != id ||
        mapped.program.nodes[before].kind != Node::Kind::Store)
      continue;
    const int steps = mapping.placements[after].time + ordering.distance * mapping.ii -
                      mapping.placements[before].time - 2;
    slack = std::clamp(steps / mapping.ii / 2, 0, slack);
  }
  return slack;
}

std::vector<LaneGroup> find_lanes(const NestProgram& lowered, const arch::Architecture& arch) {
  const tilearray::Program& program = lowered.program();
  const int ii = lowered.mapped->mapping.ii;
  std::vector<LaneGroup> groups;
  for (const std::vector<int>& buffer : codegen::group_streams(program, lowered.shared, arch)) {
    const tilearray::Stream& first = program.nodes[buffer[0]].stream;
    for (const int direction : {-1, 1}) {
      LaneGroup group{direction};
      std::map<int, int> in_slot;
      for (const int id : buffer) {
        const Node& node = program.nodes[id];
        if ((node.kind == Node::Kind::Store) != (direction > 0) || codegen::is_indexed(node) ||
            !std::ranges::equal(node.stream.subscripts, first.subscripts,
                                tilearray::same_coefficients))
          continue;
        const int time = lowered.mapped->mapping.placements[id].time;
        group.lanes.push_back({id, time % ii, time / ii, slack_of(*lowered.mapped, id, direction)});
        group.busiest = std::max(group.busiest, ++in_slot[time % ii]);
      }
      std::ranges::stable_sort(group.lanes, {}, &Lane::slack);
      if (group.busiest > 1) groups.push_back(std::move(group));
    }
  }
  return groups;
}

/// By lane: the waves that bring all to the same iteration.
std::vector<int> in_one_wave(const LaneGroup& group) {
  const auto lateness = [&](const Lane& lane) { return group.direction * lane.wave; };
  const int goal = lateness(std::ranges::max(group.lanes, {}, lateness));
  std::vector<int> moves;
  moves.reserve(group.lanes.size());
  for (const Lane& lane : group.lanes) moves.push_back(std::min(goal - lateness(lane), lane.slack));
  return moves;
}

struct Moves {
  int clashes = 0;
  int waves = 0;
  std::vector<int> by_lane;
};

Moves dodge(const LaneGroup& group, const tilearray::Program& program,
            const std::vector<int>& pitches, int banks) {
  const int inner = loops::fastest_loop(program.loops);
  std::map<int, std::vector<bool>> taken;
  Moves moves;
  for (const Lane& lane : group.lanes) {
    const auto bank = [&](int move) {
      std::int64_t address = 0;
      for (std::size_t dim = 0; dim < pitches.size(); ++dim) {
        const tilearray::Affine& subscript = program.nodes[lane.node].stream.subscripts[dim];
        address += pitches[dim] * (subscript.constant - subscript.coefficient(inner) *
                                                            (lane.wave + group.direction * move));
      }
      return address & (banks - 1);
    };
    std::vector<bool>& in_slot = taken.try_emplace(lane.slot, banks).first->second;
    int move = 0;
    while (move <= lane.slack && in_slot[bank(move)]) ++move;
    if (move > lane.slack) {
      move = 0;
      ++moves.clashes;
    }
    in_slot[bank(move)] = true;
    moves.waves += move;
    moves.by_lane.push_back(move);
  }
  return moves;
}

/// By lane: the fewest waves that give each a bank of its own, with the pitches that suit best.
std::vector<int> in_own_banks(const LaneGroup& group, const tilearray::Program& program,
                              int banks) {
  const std::size_t rank = program.nodes[group.lanes[0].node].stream.subscripts.size();
  std::optional<Moves> best;
  for (int choice = 0; choice < banks * banks; ++choice) {
    std::vector<int> pitches(rank, 1);
    int rest = choice;
    for (std::size_t dim = std::max<std::size_t>(rank, 1) - 1; dim-- > 0; rest /= banks)
      pitches[dim] = rest % banks;
    if (rest > 0) break;
    Moves moves = dodge(group, program, pitches, banks);
    if (!best || std::pair(moves.clashes, moves.waves) < std::pair(best->clashes, best->waves))
      best = std::move(moves);
  }
  return best->by_lane;
}

}  // namespace

std::vector<NestProgram> retimed_for_banks(const NestProgram& program,
                                           const arch::Architecture& arch) {
  std::vector<NestProgram> found;
  if (!program.dataflow.empty() || loops::fastest_loop(program.program().loops) < 0) return found;
  const std::vector<LaneGroup> groups = find_lanes(program, arch);
  int all_lanes = 1;  // One stands for the buffers that need a single bank.
  for (const LaneGroup& group : groups) all_lanes += group.busiest;
  std::vector<int> earlier(program.program().nodes.size());
  for (const bool aligns : {true, false}) {
    std::vector<int> delays(earlier.size());
    for (const LaneGroup& group : groups) {
      const unsigned share = std::max(1, arch.banks() * group.busiest / all_lanes);
      const int needed = static_cast<int>(std::bit_ceil<unsigned>(group.busiest));
      const int spare = std::min(static_cast<int>(std::bit_floor(share)), kMostBanks);
      const int banks = std::min(arch.banks(), std::max(needed, spare));
      const std::vector<int> moves =
          aligns ? in_one_wave(group) : in_own_banks(group, program.program(), banks);
      for (std::size_t lane = 0; lane < moves.size(); ++lane)
        delays[group.lanes[lane].node] = group.direction * moves[lane] * program.mapped->mapping.ii;
    }
    if (std::ranges::count(delays, 0) == std::ssize(delays) || delays == earlier) continue;
    earlier = delays;
    if (OrRefusal<mapper::Mapped> mapped = mapper::retime(*program.mapped, delays, arch))
      found.emplace_back(program).mapped =
          std::make_shared<const mapper::Mapped>(*std::move(mapped));
  }
  return found;
}

}  // namespace synapse::compiler
