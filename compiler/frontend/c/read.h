#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/type.h"

// C, C++ and LLVM IR as input. A function of theirs becomes MLIR text, which the importer reads.
namespace synapse::frontend {

/// How to build the program that a kernel is part of.
struct BuildOptions {
  std::vector<std::string> include_folders;
  std::vector<std::string> defines;  ///< `NAME` or `NAME=VALUE`.
  std::vector<std::string> sources;  ///< Its other files.
  /// With these arguments, its `main` runs until the function's first call, which gives the data.
  std::optional<std::string> from_main;

  bool operator==(const BuildOptions&) const = default;
};

/// Runs in place over the arguments and then the result. Returns why it did not finish, if so.
using NativeRun = std::function<std::optional<std::string>(std::span<const ir::TensorView>)>;

struct Translation {
  std::string mlir;
  NativeRun run_natively;
};

/// Whether the name ends as that of a C, C++ or LLVM file does.
bool is_native_source(const std::string& path);

/// `given` has the shapes of the user's arguments, and the values of scalars. `llvm_ir` stands for
/// the file's contents, unless it is empty. Throws UserError, with the line where there is one.
Translation translate(const std::string& path, const std::string& function,
                      const BuildOptions& options, const std::map<int, ir::TensorView>& given,
                      const std::string& llvm_ir = "");

}  // namespace synapse::frontend
