#include "arch/command.h"

#include <fmt/core.h>

namespace synapse::arch {

std::span<const std::string_view> command_names() {
  // clang-format off
  static constexpr std::string_view kNames[] = {
      "halt", "add", "sub", "mul", "div", "min", "max", "and", "less", "equal", "loop", "end_loop",
      "skip_if_zero", "load", "store", "fill", "configure", "bind", "clear", "launch", "wait_dma",
      "wait_array"};
  // clang-format on
  return kNames;
}

std::string to_string(const Command& command) {
  const auto kind = static_cast<std::size_t>(command.kind);
  if (kind >= command_names().size()) return fmt::format("unknown command {}", kind);
  const std::string_view name = command_names()[kind];
  std::string y = std::to_string(command.immediate);
  if (command.b != reg::kZero) {
    y = command.immediate == 0 ? fmt::format("r{}", command.b)
                               : fmt::format("r{}{:+}", command.b, command.immediate);
  }
  using enum CommandKind;
  if (command.kind >= Add && command.kind <= Equal) {
    return fmt::format("r{} = {} r{}, {}", command.result, name, command.a, y);
  }
  if (command.kind == Loop || command.kind == SkipIfZero) {
    return fmt::format("{} r{}, {}", name, command.a, command.immediate);
  }
  if (command.kind >= Load && command.kind <= Bind && command.result != reg::kZero) {
    return fmt::format("r{} = {}", command.result, name);
  }
  return command.kind == WaitDma ? fmt::format("{} {}", name, y) : std::string(name);
}

}  // namespace synapse::arch
