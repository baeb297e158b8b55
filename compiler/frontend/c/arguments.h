#pragma once

#include <llvm/IR/Function.h>

#include "compiler/frontend/c/native.h"
#include "compiler/frontend/c/signature.h"

namespace synapse::frontend::c {

/// A parameter of the kernel, or a variable that it uses.
struct Argument {
  const llvm::Value* value = nullptr;
  std::string name;
  bool is_memory = true;
  Layout layout;
  std::vector<std::byte> initial;  ///< Empty where its data is to be made up.
};

/// The values of the integer parameters that are given, or were recorded.
std::map<int, std::int64_t> known_integers(const llvm::Function& function,
                                           const Signature& signature,
                                           const std::map<int, ir::TensorView>& given,
                                           const std::vector<Recorded>& recorded);

/// For a simplified function. Throws UserError where an extent is not known, or arguments overlap.
std::vector<Argument> settle_arguments(const llvm::Function& function, const Signature& signature,
                                       const std::vector<llvm::GlobalVariable*>& variables,
                                       const std::map<int, ir::TensorView>& given,
                                       const std::vector<Recorded>& recorded);

/// Nothing where it holds addresses.
std::optional<std::vector<std::byte>> initial_bytes(const llvm::GlobalVariable& global,
                                                    const Layout& layout);

}  // namespace synapse::frontend::c
