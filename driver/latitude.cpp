#include "driver/latitude.h"

#include <algorithm>

#include "compiler/ir/access.h"
#include "compiler/ir/sums.h"
#include "driver/nests.h"

namespace synapse::driver {
namespace {

using StatementTest = std::function<bool(const ir::Kernel&, const ir::Statement&)>;

std::set<std::string> targets_of(const frontend::Function& function, const StatementTest& chosen) {
  std::set<std::string> names;
  for (const frontend::Part& part : function.parts) {
    const auto* kernel = std::get_if<ir::Kernel>(&part);
    if (kernel == nullptr) continue;
    for (const ir::Statement& statement : kernel->statements) {
      if (chosen(*kernel, statement)) names.insert(kernel->buffers[statement.target.buffer].name);
    }
  }
  return names;
}

using StoreTest = std::function<bool(const tilearray::Program&, const tilearray::Node&)>;

std::set<std::string> stored_by(const frontend::Function& function, const StoreTest& chosen) {
  std::set<std::string> names;
  for (const frontend::Part& part : function.parts) {
    const auto* mapped = std::get_if<mapper::Mapped>(&part);
    if (mapped == nullptr) continue;
    for (const tilearray::Node& node : mapped->program.nodes) {
      if (node.kind == tilearray::Node::Kind::Store && chosen(mapped->program, node)) {
        names.insert(mapped->program.tensors[node.stream.tensor].name);
      }
    }
  }
  return names;
}

/// Adds the buffers that are computed from these.
std::set<std::string> with_dependents(const frontend::Function& function,
                                      std::set<std::string> names) {
  const auto statement_reads = [&](const ir::Kernel& kernel, const ir::Statement& statement) {
    return std::ranges::any_of(statement.ops, [&](const ir::Op& op) {
      return op.kind == ir::OpKind::Read && names.contains(kernel.buffers[op.access.buffer].name);
    });
  };
  const auto program_reads = [&](const tilearray::Program& program, const tilearray::Node&) {
    return std::ranges::any_of(program.tensors,
                               [&](const auto& tensor) { return names.contains(tensor.name); });
  };
  for (std::size_t known = 0; known != names.size();) {
    known = names.size();
    names.merge(targets_of(function, statement_reads));
    names.merge(stored_by(function, program_reads));
  }
  return names;
}

std::set<std::string> regrouped_buffers(const codegen::Executable& executable,
                                        const frontend::Function& function) {
  if (executable.regrouped) return *executable.regrouped;
  const auto may_be_regrouped = [&](const ir::Kernel&, const ir::Statement& statement) {
    const auto is_lookup = [](const ir::Op& op) { return !ir::is_affine(op.access); };
    const auto is_its_dataflow = [&](const codegen::KernelSummary& nest) {
      const ir::Statement* named = statement_of(nest, function);
      return !nest.dataflow.empty() && (named == nullptr || named == &statement);
    };
    return ir::sums_floats(statement) && (std::ranges::any_of(statement.ops, is_lookup) ||
                                          std::ranges::any_of(executable.kernels, is_its_dataflow));
  };
  return targets_of(function, may_be_regrouped);
}

/// The host has the reference's functions, and the array has approximations.
bool approximates(const codegen::Executable& executable, const frontend::Function& function) {
  const ir::Latitude functions{.approximated = true};
  for (int part = 0; part < std::ssize(function.parts); ++part) {
    const auto* kernel = std::get_if<ir::Kernel>(&function.parts[part]);
    if (kernel == nullptr) continue;
    for (const ir::Statement& statement : kernel->statements) {
      if (functions.frees(*kernel, statement) && !runs_on_host(executable, part, statement))
        return true;
    }
  }
  return false;
}

}  // namespace

ir::Latitude latitude_of(const codegen::Executable& executable,
                         const frontend::Function& function) {
  return {.regrouped = regrouped_buffers(executable, function),
          .approximated = approximates(executable, function)};
}

ir::Latitude any_order(const frontend::Function& function) {
  ir::Latitude latitude{.contracted = true};
  for (const ir::Buffer& buffer : function.buffers) latitude.regrouped.insert(buffer.name);
  return latitude;
}

std::set<std::string> freed_buffers(const frontend::Function& function,
                                    const ir::Latitude& latitude) {
  const auto is_freed = [&](const ir::Kernel& kernel, const ir::Statement& statement) {
    return latitude.frees(kernel, statement);
  };
  return with_dependents(function, targets_of(function, is_freed));
}

std::set<std::string> buffers_with_unsigned_zeros(const frontend::Function& function) {
  std::set<std::string> names =
      targets_of(function, [](const ir::Kernel&, const ir::Statement& statement) {
        return ir::sums_floats(statement) || std::ranges::any_of(statement.ops, [](const auto& op) {
                 return op.kind == ir::OpKind::MinNum || op.kind == ir::OpKind::MaxNum;
               });
      });
  names.merge(stored_by(function, [](const tilearray::Program&, const tilearray::Node& store) {
    return store.update != tilearray::Node::Update::Overwrite;
  }));
  return with_dependents(function, std::move(names));
}

}  // namespace synapse::driver
