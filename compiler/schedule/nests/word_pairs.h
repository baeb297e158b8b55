#pragma once

#include <optional>

#include "compiler/ir/kernel.h"

// The two forms in which a statement reaches the high word of an i64 in memory.
namespace synapse::loops {

/// For `read >> 32`: the read.
std::optional<int> read_of_high_word(const ir::Statement& statement, const ir::Op& op);

/// Whether the operation is `x << 32`, whose low word is 0.
bool raises_word(const ir::Statement& statement, const ir::Op& op);

/// Operations, of each of which the low word counts.
struct WordPair {
  int low = 0;
  int high = 0;
};

/// For `high << 32 | unsigned_cast(low)`.
std::optional<WordPair> joined_words(const ir::Statement& statement, const ir::Op& op);

}  // namespace synapse::loops
