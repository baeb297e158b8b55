#pragma once

#include <isl/cpp.h>

#include <string>

// A program's iterations in ISL, with the sequencer's loops around it as parameters.
namespace synapse::codegen {

/// The ISL tuple of a program's iterations.
inline constexpr const char* kIterationTuple = "iteration";

/// The name of the ISL parameter that stands for a shared loop.
std::string shared_index(int depth);
/// The part of a set whose first `shared` dimensions equal their parameters.
isl::set bind_shared(const isl::set& set, int shared);

}  // namespace synapse::codegen
