#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "arch/element.h"
#include "compiler/ir/type.h"

namespace synapse::tilearray {

/// How narrow elements along one dimension of a buffer are gathered into the words of dot products.
struct Bundling {
  int dimension = 0;
  int parts = 1;           ///< In each word.
  std::int64_t size = 0;   ///< The buffer's, in that dimension.
  std::int64_t first = 0;  ///< The words hold `count` elements from here on, and then zeros.
  std::int64_t count = 0;
  /// Between the elements of a word, where they are no neighbours. It is the number of words.
  std::int64_t distance = 0;
  /// Of a constant: all the words, row-major.
  std::shared_ptr<const std::vector<std::uint32_t>> words;

  /// Counted from `first`.
  std::int64_t element(std::int64_t word, int part) const {
    return distance == 0 ? word * parts + part : word + part * distance;
  }
  bool operator==(const Bundling& other) const;
};

/// Another buffer of words, from which a tensor's blocks are loaded in place of its own elements.
struct Seed {
  std::string name;
  std::int64_t offset = 0;
  std::vector<std::int64_t> strides;  ///< By dimension of the tensor. A 0 repeats elements.
  bool operator==(const Seed&) const = default;
};

/// Its elements reach a tile as i32 or f32.
struct Tensor {
  std::string name;  ///< The kernel's buffer of this name.
  ir::Type type = ir::Type::I32;
  ir::Shape shape;
  bool is_unsigned = false;          ///< A narrow integer is extended with zeros.
  std::optional<Bundling> bundling;  ///< With it, `shape` and the loads count words.
  std::optional<Seed> seed;
  bool operator==(const Tensor&) const = default;
};

/// What the buffer is made of, where narrow elements share words.
arch::Element packed_element(const Tensor& tensor);

/// Whether the bundled dimension is the one along which the buffer's elements are neighbours.
bool is_bundled_innermost(const Tensor& tensor);
/// Whether a bundled tensor's words are words of main memory, or else are moved part by part.
bool has_whole_words(const Tensor& tensor);

}  // namespace synapse::tilearray
