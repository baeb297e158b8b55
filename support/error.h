#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace synapse {

/// Bad input, or a kernel that cannot be mapped. The message names the cause and what would work.
class UserError : public std::runtime_error {
 public:
  template <typename... Args>
  explicit UserError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A bug in Synapse itself.
class InternalError : public std::logic_error {
 public:
  template <typename... Args>
  explicit InternalError(fmt::format_string<Args...> format, Args&&... args)
      : std::logic_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace synapse
