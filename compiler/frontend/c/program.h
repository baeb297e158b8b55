#pragma once

#include <llvm/IR/Instruction.h>
#include <llvm/IR/Module.h>

#include <memory>
#include <string>
#include <vector>

#include "compiler/frontend/c/read.h"
#include "support/error.h"

// Private to this folder, like every header here but read.h.
namespace synapse::frontend::c {

inline constexpr const char* kClang = "clang-19";

bool is_llvm_file(const std::string& path);
/// What Clang gets for the file, both to parse it and to compile it.
std::vector<std::string> language_flags(const std::string& path, const BuildOptions& options);

/// The file and the program's other ones, unoptimised. With `everything`, it keeps the functions
/// that nothing calls.
std::unique_ptr<llvm::Module> load_program(llvm::LLVMContext& context, const std::string& path,
                                           const BuildOptions& options, bool everything,
                                           const std::string& llvm_ir);

/// Runs passes of LLVM's, named as for `opt`.
void run_passes(llvm::Module& module, const std::string& pipeline);

/// The innermost place outside the system's headers; line 0 where there is none.
std::pair<std::string, unsigned> place_of(const llvm::Instruction& instruction);

[[noreturn]] void fail_at(const llvm::Instruction& instruction, const std::string& message);

template <typename... Args>
[[noreturn]] void fail(const llvm::Instruction& at, fmt::format_string<Args...> format,
                       Args&&... args) {
  fail_at(at, fmt::format(format, std::forward<Args>(args)...));
}

/// As the source spells it, without the parameters of a C++ function.
std::string source_name(const llvm::Value& value);

}  // namespace synapse::frontend::c
