#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler/frontend/c/layout.h"
#include "compiler/frontend/c/read.h"

// What a function's declaration says and its LLVM IR does not: extents, signs and names.
namespace synapse::frontend::c {

struct Declared {
  std::string name;
  bool is_pointer = false;
  /// Of the scalar, or of all that is pointed to. Nothing for `void*`.
  std::optional<Layout> layout;
  /// By dimension: its size, from the values of the integer parameters. Throws for a missing one.
  std::map<std::size_t, std::function<std::int64_t(const std::map<int, std::int64_t>&)>>
      variable_sizes;
  bool points_to_struct = false;
};

struct Signature {
  std::string name;
  std::string symbol;
  std::string place;  ///< As `file:line`.
  std::vector<Declared> parameters;
  bool returns_unsigned = false;
  bool returns_struct = false;
};

/// Of the function of that name. With none, it is the file's one function that no other but `main`
/// uses, or of several such the one whose name starts with `kernel`.
Signature read_signature(const std::string& path, const std::string& function,
                         const BuildOptions& options);

/// The same choice, among names, of which some are `used`.
std::size_t choose_function(const std::string& path, const std::string& function,
                            const std::vector<std::string>& names, const std::vector<bool>& used);

}  // namespace synapse::frontend::c
