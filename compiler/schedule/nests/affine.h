#pragma once

#include <isl/cpp.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/ir/kernel.h"
#include "compiler/tilearray/affine.h"
#include "compiler/tilearray/builder.h"

// From ISL's functions and sets to the plain affine forms that counters and streams take.
// Every `Affine` made here has no trailing zero coefficient, so that equal functions compare equal.
namespace synapse::loops {

using tilearray::add_scaled;
using tilearray::Affine;
using tilearray::Interval;
using tilearray::loop_index;
using Loops = std::vector<tilearray::Loop>;

/// `value` >= 0, or `value` = 0.
struct Constraint {
  isl::aff value;
  bool equality = false;
};

/// Nothing where the function divides.
std::optional<Affine> to_affine(const isl::aff& function);
/// Nothing where the function divides, or has several pieces, on `domain`.
std::optional<Affine> to_affine(const isl::pw_aff& function, const isl::set& domain);

/// The least and the greatest value on a domain that is not empty.
Interval interval(const isl::pw_aff& function, const isl::set& domain);

/// The innermost loop that may have more than one iteration, or -1.
int fastest_loop(const Loops& loops);
/// Each loop's index at a point in the middle of the loops.
std::vector<double> middle(const Loops& loops);
double evaluate(const Affine& affine, const std::vector<double>& indices);
/// About how many times the loops from `first` on iterate in one pass.
double trip_count(const Loops& loops, int first = 0);

std::vector<Constraint> constraints(const isl::basic_set& set);
std::vector<isl::basic_set> convex_parts(const isl::set& set);
/// The set of the first `count` dimensions.
isl::set leading(const isl::set& set, int count);

/// The statement over other indices: `instance` gives the old ones for each point of `domain`.
ir::Statement reindex(ir::Statement statement, const isl::pw_multi_aff& instance,
                      const isl::set& domain);
/// The statement over new loops, of which each old index is an affine function.
ir::Statement reindex(const ir::Statement& statement, const std::vector<Affine>& old_indices,
                      const Loops& loops);

}  // namespace synapse::loops
