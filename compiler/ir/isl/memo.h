#pragma once

#include <cstddef>
#include <ranges>
#include <string>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <utility>

#include "compiler/ir/isl/context.h"

// A search asks ISL the same questions for many candidates, and a sweep for many machines.
namespace synapse::poly {

/// Bytes that tell apart all values of its parts. A part is a number, an ISL object, a range, an
/// optional or a tuple of parts, or has a function `key_parts` that gives those.
class Key {
 public:
  template <typename... Parts>
  explicit Key(const Parts&... parts) {
    (add(parts), ...);
  }

  template <typename Part>
  void add(const Part& part) {
    if constexpr (std::is_same_v<Part, Key>) {
      add(part.bytes_);
    } else if constexpr (requires { key_parts(part); }) {
      add(key_parts(part));
    } else if constexpr (std::is_scalar_v<Part>) {
      static_assert(!std::is_pointer_v<Part>, "an address may be used again");
      bytes_.append(reinterpret_cast<const char*>(&part), sizeof part);
    } else if constexpr (requires { part.is_null(); }) {
      add(part.is_null() ? std::string() : text(part));
    } else if constexpr (requires { part.has_value(); }) {
      add(part.has_value());
      if (part) add(*part);
    } else if constexpr (std::ranges::range<Part>) {
      add_range(part);
    } else {
      std::apply([this](const auto&... each) { (this->add(each), ...); }, part);
    }
  }

  const std::string& bytes() const { return bytes_; }

 private:
  template <typename Range>
  void add_range(const Range& range) {
    using Element = std::ranges::range_value_t<Range>;
    add(std::size(range));
    if constexpr (std::ranges::contiguous_range<Range> && std::is_scalar_v<Element>) {
      bytes_.append(reinterpret_cast<const char*>(std::data(range)),
                    std::size(range) * sizeof(Element));
    } else {
      for (const Element& element : range) add(element);
    }
  }

  std::string bytes_;
};

/// The latest results of one function, by a key of all that they depend on. Like ISL, it is not
/// thread-safe.
template <typename Result>
class Memo {
 public:
  explicit Memo(std::size_t most_results) : most_results_(most_results) {}

  template <typename Compute>
  Result find_or(const Key& key, Compute compute) {
    if (const auto known = results_.find(key.bytes()); known != results_.end())
      return known->second;
    Result result = compute();
    if (key.bytes().size() > kMostKeyBytes) return result;
    if (results_.size() >= most_results_ || key_bytes_ > kMostKeyBytes) {
      results_.clear();
      key_bytes_ = 0;
    }
    key_bytes_ += key.bytes().size();
    results_.emplace(key.bytes(), result);
    return result;
  }

 private:
  static constexpr std::size_t kMostKeyBytes = 1 << 24;

  std::size_t most_results_;
  std::size_t key_bytes_ = 0;
  std::unordered_map<std::string, Result> results_;
};

}  // namespace synapse::poly
