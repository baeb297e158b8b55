#pragma once

#include <llvm/IR/Instructions.h>

#include <map>
#include <set>
#include <vector>

#include "compiler/frontend/c/layout.h"
#include "compiler/frontend/c/text.h"

// A pointer is an object and an offset in it, and an access is one of that object's memref.
namespace synapse::frontend::c {

struct Object {
  std::string memref;
  Layout layout;

  std::string type() const;
};

/// One addend of an offset.
struct Step {
  std::optional<Named> count;  ///< 1 where there is none.
  std::int64_t bytes = 0;
  std::int64_t within = 0;  ///< The bytes of the array or struct that it stays in; 0 for any.
};

struct Pointer {
  std::set<int> objects;  ///< Those that it may point into; -1 is none.
  Named object;           ///< Which of them, where there are several.
  std::vector<Step> steps;
};

/// The arguments, globals and allocations that a pointer may come from, with null for a null
/// pointer.
struct Origins {
  std::set<const llvm::Value*> bases;
  std::int64_t grain = 0;  ///< Its offset is a multiple of this.
};
Origins origins_of(const llvm::Value* pointer, const llvm::DataLayout& data);

class Memory {
 public:
  explicit Memory(Text& text) : text_(text) {}

  int add(Object object);
  Pointer start_of(int object);
  /// In units of `grain` bytes, rounded down.
  Named offset(const Pointer& pointer, std::int64_t grain);
  /// The size of the elements under the pointer; the least, if they differ.
  ir::Type element_under(const Pointer& pointer) const;

  Named load(const Pointer& pointer, ir::Type type);
  void store(const Pointer& pointer, const Named& value);
  /// The same for two pointers only if they name the same place.
  static std::string identity(const Pointer& pointer);

 private:
  std::optional<Names> subscripts(const Layout& layout, const std::vector<Step>& steps);
  std::string element(const Object& object, const std::vector<Step>& steps);
  Named sum(const std::vector<Step>& steps, std::int64_t grain);
  Named shift_in_element(const Object& object, const std::vector<Step>& steps);
  Named read(const Object& object, std::vector<Step> steps, ir::Type type);
  void write(const Object& object, std::vector<Step> steps, const Named& value);
  Named points_to(const Pointer& pointer, int object);

  Text& text_;
  std::vector<Object> objects_;
};

}  // namespace synapse::frontend::c
