#pragma once

#include <llvm/IR/IntrinsicInst.h>

#include <map>
#include <set>
#include <variant>

#include "compiler/frontend/c/memory.h"

namespace synapse::frontend::c {

/// Writes all but control. What has no effect is written whether or not its block runs, since every
/// operation has a value for any operands.
class Instructions {
 public:
  Instructions(Text& text, const llvm::DataLayout& data)
      : text_(text), memory_(text), data_(data) {}

  /// The text of the globals and the library functions that have been used.
  std::string declarations() const;
  void add_object(const llvm::Value* base, Object object);
  void define(const llvm::Value* value, const Named& scalar) { values_[value] = scalar; }

  /// `runs` says whether its block does.
  void write(const llvm::Instruction& instruction, const Named& runs);
  /// The same for two stores only if they write the same element.
  std::string target_of(const llvm::StoreInst& store);
  void write_store(const llvm::StoreInst& store, const Named& value, const Named& runs);
  void move_to(const llvm::Instruction& instruction);

  Named scalar(const llvm::Value* value);
  /// The scalars in which `value` passes to `holder`, which is a phi or a select.
  Names pack(const llvm::Value* value, const llvm::Value* holder);
  /// Takes the holder's scalars from the front of the list.
  void unpack(const llvm::Value* holder, std::span<const Named>& scalars);

 private:
  ir::Type type_of(const llvm::Value* value) const;
  Pointer pointer(const llvm::Value* value);
  int object_of(const llvm::Value* base);
  Named word(const llvm::Value* index);
  Named computed(const llvm::Instruction& instruction);
  Named compared(const llvm::CmpInst& test);
  Named called(const llvm::CallInst& call);
  std::optional<Named> intrinsic(const llvm::CallInst& call);
  void write_bytes(const llvm::MemIntrinsic& call);

  Text& text_;
  Memory memory_;
  const llvm::DataLayout& data_;
  const llvm::Instruction* current_ = nullptr;
  std::map<const llvm::Value*, std::variant<Named, Pointer>> values_;
  std::map<const llvm::Value*, int> objects_;
  std::set<std::string> declarations_;
};

}  // namespace synapse::frontend::c
