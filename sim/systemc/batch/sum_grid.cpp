#include "sim/systemc/batch/sum_grid.h"

#include <algorithm>
#include <set>

#include "sim/systemc/array/units.h"

namespace synapse::sim::model {
namespace {

using Factors = std::vector<const std::uint32_t*>;

/// The distinct factors in order, and the last again up to a multiple.
Factors list_factors(std::span<const SumGrid::Member> members,
                     const std::uint32_t* Operands::* side, std::size_t multiple) {
  std::set<const std::uint32_t*> distinct;
  for (const SumGrid::Member& member : members) distinct.insert(member.in.*side);
  Factors factors(distinct.begin(), distinct.end());
  factors.resize((factors.size() + multiple - 1) / multiple * multiple, *distinct.rbegin());
  return factors;
}

std::size_t find_factor(const Factors& factors, const std::uint32_t* factor) {
  return std::ranges::lower_bound(factors, factor) - factors.begin();
}

}  // namespace

std::optional<SumGrid> SumGrid::join(arch::Opcode opcode, std::span<const Member> members,
                                     int chunk) {
  if (opcode != arch::Opcode::Mac && opcode != arch::Opcode::Fmac) return std::nullopt;
  SumGrid grid;
  grid.opcode_ = opcode;
  grid.rows_ = list_factors(members, &Operands::b, 4);
  grid.columns_ = list_factors(members, &Operands::c, kLanes);
  // Alone, a sum of integers runs in vectors too, and one of floats cannot.
  const std::size_t places = grid.rows_.size() * grid.columns_.size();
  if (places > members.size() * (opcode == arch::Opcode::Mac ? 2 : 2 * kLanes)) return std::nullopt;

  std::set<std::size_t> taken;
  for (const auto& [out, in] : members) {
    const std::size_t column = find_factor(grid.columns_, in.c);
    const std::size_t vector = column / kLanes * grid.rows_.size() + find_factor(grid.rows_, in.b);
    grid.members_.push_back({out, in.a, vector * kLanes + column % kLanes});
    if (!taken.insert(grid.members_.back().place).second) return std::nullopt;
  }
  grid.sums_.resize(places);
  grid.transposed_.resize(static_cast<std::size_t>(chunk) * kLanes);
  return grid;
}

void SumGrid::clear() { std::ranges::fill(sums_, 0); }

void SumGrid::run(int begin, int end, bool fresh) {
  if (fresh) {
    for (const Sum& sum : members_) sums_[sum.place] = sum.initial[begin];
  }
  for (std::size_t first = 0; first < columns_.size(); first += kLanes) {
    interleave(transposed_.data(), std::span(columns_).subspan(first).first<kLanes>(), begin, end);
    add_outer_products(opcode_, &sums_[first * rows_.size()], rows_, transposed_.data(), begin,
                       end);
  }
  const bool floats = opcode_ == arch::Opcode::Fmac;
  for (const Sum& sum : members_) {
    const std::uint32_t total = sums_[sum.place];
    sum.out[end - 1] = floats ? float_result(as_float(total)) : total;
  }
}

}  // namespace synapse::sim::model
