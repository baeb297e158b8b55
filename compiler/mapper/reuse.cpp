#include "compiler/mapper/reuse.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "compiler/mapper/problem.h"
#include "support/error.h"

namespace synapse::mapper {
namespace {

constexpr std::size_t kMostCachedNodes = 100'000;

thread_local MappingCache* active_cache = nullptr;

// Each binds every field, so that a new one is a compile error here. A described row follows from
// the opcode and the description, and no placement or route depends on a stream's addresses.
auto compared(const tilearray::Node& node) {
  const auto& [kind, opcode, type, operands, initial, restart_loops, stream, update, predicated,
               position, beside, tile, origin, described, exits] = node;
  return std::tie(kind, opcode, type, operands, initial, stream.tensor, update, predicated,
                  position, beside, tile, origin, exits);
}

auto compared(const tilearray::Tensor& tensor) { return std::tie(tensor.name, tensor.type); }

auto compared(const tilearray::Ordering& ordering) {
  const auto& [before, after, distance] = ordering;
  return std::tie(before, after, distance);
}

auto compared(const MapOptions& options) {
  const auto& [seed, exact, max_ii, hurried] = options;
  return std::tie(seed, exact, max_ii, hurried);
}

bool is_same_graph(const tilearray::Program& first, const tilearray::Program& other) {
  const auto same = [](const auto& a, const auto& b) { return compared(a) == compared(b); };
  const auto& [name, tensors, loops, period_loops, nodes, orderings] = first;
  return name == other.name && std::ranges::equal(tensors, other.tensors, same) &&
         std::ranges::equal(nodes, other.nodes, same) &&
         std::ranges::equal(orderings, other.orderings, same);
}

}  // namespace

MappingCache::Scope::Scope(MappingCache* cache) : previous_(std::exchange(active_cache, cache)) {}

MappingCache::Scope::~Scope() { active_cache = previous_; }

OrRefusal<Mapped> MappingCache::try_find_or(const TrySearch& search, tilearray::Program program,
                                            const arch::Architecture& arch,
                                            const MapOptions& options) {
  if (active_cache == nullptr) return search(std::move(program), arch, options);
  OrRefusal<Problem> problem = pose_problem(program, Fabric(arch));
  if (!problem) return pass_on(problem);
  return active_cache->entry(search, std::move(program), arch, options)
      .outcome.map(
          [&](const Mapped& known) { return Mapped{std::move(problem->program), known.mapping}; });
}

const MappingCache::Entry& MappingCache::entry(const TrySearch& search, tilearray::Program program,
                                               const arch::Architecture& arch,
                                               const MapOptions& options) {
  arch::Description array = without_memories(arch.description());
  if (nodes_ > kMostCachedNodes) {
    entries_.clear();
    nodes_ = 0;
  }
  const auto known = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return compared(entry.options) == compared(options) && entry.array == array &&
           is_same_graph(entry.program, program);
  });
  if (known != entries_.end()) return *known;

  Entry fresh{std::move(array), std::move(program), options};
  fresh.outcome = search(fresh.program, arch, options);
  ++searches_;
  nodes_ += fresh.program.nodes.size();
  return entries_.emplace_back(std::move(fresh));
}

}  // namespace synapse::mapper
