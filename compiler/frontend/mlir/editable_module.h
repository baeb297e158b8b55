#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "arch/architecture.h"
#include "compiler/frontend/mlir/source.h"
#include "compiler/frontend/mlir/stated_program.h"
#include "compiler/mapper/mapper.h"

// An MLIR module that patterns can inspect and edit without MLIR's headers.
namespace synapse::frontend {

/// Handles stay safe: using one of an erased operation is a UserError.
enum class OpId : int {};
enum class ValueId : int {};

struct BlockInfo {
  std::vector<ValueId> arguments;
  std::vector<OpId> operations;
};

struct OpInfo {
  std::string name;
  std::string location;  ///< `file:line`.
  std::optional<OpId> parent;
  std::vector<ValueId> operands;
  std::vector<ValueId> results;
  std::vector<BlockInfo> blocks;  ///< Of all its regions.
  int outputs = 0;                ///< How many of the last operands are its `outs`.
};

struct ValueInfo {
  std::string type;
  /// Of a memref with a static shape and the default layout, of i32 or f32.
  std::optional<tilearray::Tensor> tensor;
  std::optional<OpId> producer;  ///< Nothing for a block argument.
  std::vector<OpId> users;
};

/// Why an operation was left alone. Nothing means that it was replaced.
using Refused = std::optional<std::string>;

class EditableModule {
 public:
  explicit EditableModule(const Source& source);
  /// A function of the sketch's name and tensors, whose one task runs it.
  explicit EditableModule(const StatedProgram& sketch);
  ~EditableModule();

  /// Throws UserError where edits have left the module invalid.
  std::string text(bool locations = false);
  /// Places and routes every kernel that is not mapped yet.
  void map_kernels(const arch::Architecture& arch, const mapper::MapOptions& options = {});

  OpId root();
  bool exists(OpId op) const;
  OpInfo describe(OpId op);
  ValueInfo describe(ValueId value);
  /// Types and attributes are in MLIR's notation.
  std::map<std::string, std::string> attributes(OpId op);
  std::string text(OpId op);
  OpId insert(OpId before, const std::string& name, const std::vector<ValueId>& operands,
              const std::vector<std::string>& result_types,
              const std::map<std::string, std::string>& attributes);
  /// Gives its results' users `values` instead, and erases it. Unused results need no values.
  void replace(OpId op, const std::vector<ValueId>& values);

  /// Whether a kernel of these arguments could stand in for `op`, whatever it reads and writes.
  Refused check_site(OpId op, const std::vector<ValueId>& arguments);
  /// Puts the sketch's kernel in place of `op`, if the task declares its accesses and what it
  /// writes is provably apart from its other buffers. A function with no task gets one.
  Refused replace_with_kernel(OpId op, const StatedProgram& sketch,
                              const std::vector<ValueId>& arguments);

  struct State;
  State& state() { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace synapse::frontend
