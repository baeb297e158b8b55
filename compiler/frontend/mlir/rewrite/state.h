#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include "compiler/frontend/mlir/editable_module.h"
#include "compiler/frontend/mlir/module.h"

namespace synapse::frontend {

/// Numbers for MLIR's pointers, which are never reused.
template <typename Id, typename Item>
class Handles {
 public:
  Id id(Item item) {
    const auto [entry, is_new] = ids_.try_emplace(item, Id{static_cast<int>(items_.size())});
    if (is_new) items_.push_back(item);
    return entry->second;
  }
  bool contains(Id id) const {
    const auto position = static_cast<std::size_t>(id);
    return position < items_.size() && items_[position];
  }
  Item operator[](Id id) const {
    if (!contains(id)) throw UserError("the operation has been erased");
    return items_[static_cast<std::size_t>(id)];
  }
  void forget(Item item) {
    items_[static_cast<std::size_t>(id(item))] = {};
    ids_.erase(item);
  }

 private:
  std::vector<Item> items_;
  llvm::DenseMap<Item, Id> ids_;
};

struct EditableModule::State {
  explicit State(const Source& source) : module(source) {}

  Module module;
  Handles<OpId, mlir::Operation*> ops;
  Handles<ValueId, mlir::Value> values;
  llvm::DenseSet<mlir::Operation*> functions_with_tasks;  ///< As they were read.

  void erase(mlir::Operation* op);
};

}  // namespace synapse::frontend
