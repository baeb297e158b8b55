#pragma once

#include <vector>

#include "compiler/schedule/search/nest_program.h"

namespace synapse::compiler {

/// The same program with some loads a few iterations earlier and some stores later, in the ways
/// that may let a layout keep its streams in different banks.
std::vector<NestProgram> retimed_for_banks(const NestProgram& program,
                                           const arch::Architecture& arch);

}  // namespace synapse::compiler
