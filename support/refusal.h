#pragma once

#include <fmt/format.h>

#include <string>
#include <tl/expected.hpp>
#include <utility>

#include "support/error.h"

namespace synapse {

/// Why a candidate does not work, in the user's terms. A search keeps it and tries the next one.
struct Refusal {
  std::string reason;
};

template <typename Value>
using OrRefusal = tl::expected<Value, Refusal>;

template <typename... Args>
tl::unexpected<Refusal> refuse(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(Refusal{fmt::format(format, std::forward<Args>(args)...)});
}

/// Hands a refusal on to a caller that expects another kind of value.
template <typename Value>
tl::unexpected<Refusal> pass_on(const OrRefusal<Value>& refused) {
  return tl::unexpected(refused.error());
}

/// For a caller with nothing else to try: a refusal becomes a UserError.
template <typename Value>
Value value_or_throw(OrRefusal<Value> result) {
  if (!result) throw UserError("{}", result.error().reason);
  if constexpr (!std::is_void_v<Value>) return *std::move(result);
}

}  // namespace synapse
