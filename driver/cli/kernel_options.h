#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "driver/cli/arch_options.h"
#include "driver/request.h"

namespace synapse::cli {

/// The kernel, its architecture and its inputs, and how to compile it.
struct KernelOptions {
  std::string kernel;
  std::string function;
  ArchOptions arch;
  std::vector<std::string> inputs;
  std::int64_t seed = 0;
  std::string dataflow = "auto";
  std::string fuse = "auto";
  std::vector<std::string> blocks;
  std::string order;
  bool exact_mapper = false;
  bool exhaustive = false;
  bool for_array = true;
  std::optional<std::string> mapping;
  bool f64_as_f32 = false;
  std::optional<std::string> rtl;
  bool for_timing = false;
  frontend::BuildOptions build;
  std::vector<std::string> dimensions;

  void add_to(std::vector<Option>& options);
  driver::Inputs read_inputs() const;
  /// It refers to these options.
  driver::Request request(bool recompile) const;
  /// Has the Python package do `command` with a network. `own` has that command's other options.
  Status hand_over(const std::string& command, nlohmann::json own, const Host& host) const;
  /// Prints any warnings. A `.syn` file's image is used as it is, unless `recompile` is set.
  driver::Compiled prepare(const driver::Inputs& given, const Host& host,
                           bool recompile = false) const;
};

}  // namespace synapse::cli
