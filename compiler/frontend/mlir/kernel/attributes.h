#pragma once

#include <mlir/IR/Builders.h>

#include <span>
#include <vector>

#include "compiler/frontend/mlir/module.h"
#include "compiler/mapper/mapping.h"

// The attributes of a kernel's operations, in both directions.
namespace synapse::frontend {

/// Typed access to a dictionary. What is missing or of another type fails at the operation.
class Fields {
 public:
  explicit Fields(mlir::Operation* op) : op_(op), values_(op->getAttrDictionary()) {}
  Fields(mlir::Operation* op, mlir::Attribute dictionary);

  bool has(llvm::StringRef key) const { return values_.contains(key); }

  template <typename Kind>
  Kind get(llvm::StringRef key) const {
    if (!has(key)) fail(op_, "{} needs `{}`", name_of(op_), key.str());
    const auto value = llvm::dyn_cast<Kind>(values_.get(key));
    if (!value) fail(op_, "`{}` cannot be {}", key.str(), to_text(values_.get(key)));
    return value;
  }

  Fields nested(llvm::StringRef key) const { return {op_, get<mlir::DictionaryAttr>(key)}; }
  std::vector<Fields> list(llvm::StringRef key) const;
  /// Between 0 and 2^30.
  int number(llvm::StringRef key) const;
  int number(llvm::StringRef key, int fallback) const { return has(key) ? number(key) : fallback; }
  /// The position of the text among `choices`; 0 where the key is absent.
  int choice(llvm::StringRef key, std::span<const std::string_view> choices) const;
  /// The results of a linear map from `loops` dimensions, and at most the symbol `position`.
  std::vector<tilearray::Affine> functions(llvm::StringRef key, std::size_t loops) const;
  mlir::Operation* op() const { return op_; }

 private:
  mlir::Operation* op_;
  mlir::DictionaryAttr values_;
};

/// Builds a dictionary.
class Entries {
 public:
  explicit Entries(mlir::MLIRContext* context) : builder_(context) {}

  Entries& set(llvm::StringRef key, mlir::Attribute value);
  Entries& number(llvm::StringRef key, std::int64_t value);
  /// Leaves a zero out.
  Entries& nonzero(llvm::StringRef key, std::int64_t value);
  Entries& text(llvm::StringRef key, std::string_view value);
  Entries& flag(llvm::StringRef key, bool value);
  Entries& functions(llvm::StringRef key, std::span<const tilearray::Affine> results,
                     std::size_t loops);

  bool empty() const { return values_.empty(); }
  mlir::DictionaryAttr dictionary() const { return values_.getDictionary(builder_.getContext()); }

 private:
  mlir::Builder builder_;
  mlir::NamedAttrList values_;
};

/// Each in the order of its enumeration.
inline constexpr std::string_view kNodeKinds[] = {"compute", "load", "store", "count",
                                                  "forward", "hold", "drain"};
inline constexpr std::string_view kWindows[] = {"all", "first", "last"};
inline constexpr std::string_view kUpdates[] = {"overwrite", "add", "sum"};

/// The `mapping_locs` of a node, and of a route.
mlir::ArrayAttr write_placement(mlir::MLIRContext* context, const tilearray::Node& node,
                                const mapper::Placement& placement, int ii,
                                const arch::Architecture& arch);
mlir::ArrayAttr write_route(mlir::MLIRContext* context, const std::vector<mapper::Hop>& hops,
                            int ii, const arch::Architecture& arch);
mapper::Placement read_placement(mlir::Operation* op, const tilearray::Node& node,
                                 const arch::Architecture& arch);
std::vector<mapper::Hop> read_route(mlir::Operation* move, arch::TileId start,
                                    const arch::Architecture& arch);

}  // namespace synapse::frontend
