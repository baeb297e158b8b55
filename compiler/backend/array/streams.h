#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compiler/tilearray/affine.h"

// What a program's streams touch, and what the hardware must test for them.
namespace synapse::codegen {

using tilearray::Interval;

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

bool accesses_memory(const tilearray::Node& node);
bool is_indexed(const tilearray::Node& node);

bool uses_loop(const tilearray::Stream& stream, std::size_t loop);

/// By dimension: how far past its subscript a stream's index may lead, or nothing where the whole
/// dimension must be held. An index is a row-major offset, so that goes for all inside the first
/// that it moves.
std::vector<std::optional<std::int64_t>> index_reach(const tilearray::Program& program,
                                                     const tilearray::Node& node);

/// Holds when the value lies in the interval.
struct Condition {
  tilearray::Affine value;
  Interval allowed;
};

/// The values of `subscript` that a condition allows, if it is a condition on that subscript.
std::optional<Interval> allowed_values(const Condition& condition,
                                       const tilearray::Affine& subscript);

/// What the hardware must test for a stream: its guards, its tensor's bounds, and that a triangular
/// loop is not empty. Those that always hold over `loops` are left out, and parallel ones merged.
std::vector<Condition> conditions(const tilearray::Program& program, const tilearray::Node& node,
                                  std::span<const tilearray::Loop> loops);

}  // namespace synapse::codegen
