#include "driver/regress/random_nest.h"

#include <fmt/format.h>

#include <random>
#include <string>
#include <vector>

#include "compiler/ir/builder.h"

// No expression here draws two random numbers in an order that C++ leaves open.
namespace synapse::driver {
namespace {

using ir::OpKind;
using ir::Type;
using ir::Value;

constexpr int kMaxDepth = 3;
constexpr int kMaxStatements = 4;
constexpr int kIndirectMask = 7;

struct Array {
  std::string name;
  Type type;
  std::vector<int> shape;
};

/// The loops around a statement.
struct Scope {
  std::vector<std::string> indices;
  std::vector<std::string> constraints;
  std::vector<std::string> time;
};

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed), kernel_(fmt::format("nest{}", seed)) {}

  ir::Kernel generate() {
    const Type type = chance(25) ? Type::F32 : Type::I32;
    const Type other = pick({type, type, Type::I32, Type::I8, Type::I16});
    arrays_ = {{"A", type, {40, 36}}, {"B", type, {36, 40}}, {"x", type, {200}},
               {"y", other, {200}},   {"s", type, {}},       {"keys", Type::I32, {200}}};
    for (const Array& array : arrays_) {
      kernel_.argument(array.name, array.type, {array.shape.begin(), array.shape.end()});
    }
    arrays_.insert(arrays_.begin(), {"t", type, {}});
    kernel_.temporary("t", type, {});
    add_block({});
    return kernel_.build(fmt::format("{}", fmt::join(times_, "; ")));
  }

 private:
  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  int between(int low, int high) { return low + below(high - low + 1); }
  bool chance(int percent) { return below(100) < percent; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  void add_block(const Scope& outer) {
    const int depth = static_cast<int>(outer.indices.size());
    const int items = pick({1, 1, 2, 2, 3});
    for (int item = 0; item < items && std::ssize(times_) < kMaxStatements; ++item) {
      Scope scope = outer;
      scope.time.push_back(std::to_string(item));
      if (depth < kMaxDepth && chance(depth == 0 ? 95 : 60 - 15 * depth)) {
        add_loop(scope);
        add_block(scope);
      } else {
        add_statement(scope);
      }
    }
  }

  void add_loop(Scope& scope) {
    const std::string index(1, static_cast<char>('i' + scope.indices.size()));
    const int first = pick({0, 0, 0, 1, 3});
    const int longest = scope.indices.empty() && chance(25) ? 150
                        : scope.indices.size() < 2          ? 30
                                                            : 6;
    const int count = between(1, longest);
    scope.constraints.push_back(fmt::format("{} <= {} < {}", first, index, first + count));
    if (!scope.indices.empty() && chance(30)) {
      const char* relation = pick({"<", "<=", ">", ">="});
      scope.constraints.push_back(fmt::format("{} {} {}", index, relation, any_index(scope)));
    }
    if (chance(10)) scope.constraints.push_back(fmt::format("{} mod {} = 0", index, between(2, 3)));
    scope.indices.push_back(index);
    scope.time.push_back(chance(8) ? "-" + index : index);
  }

  std::string any_index(const Scope& scope) { return scope.indices[below(scope.indices.size())]; }

  std::string affine(const Scope& scope) {
    if (scope.indices.empty()) return std::to_string(below(4));
    const std::string a = any_index(scope);
    const std::string b = any_index(scope);
    const int offset = pick({0, 0, 0, 1, -1, 2});
    const char* form =
        chance(65) ? "{0} + {2}"
                   : pick({"{0} + {1} + {2}", "2 * {0} + {2}", "30 - {0}", "1 + {2}",
                           "{0} - {1} + 30", "floor({0} / 2)", "({0} - 4) mod 3", "min({0}, 9)"});
    return fmt::format(fmt::runtime(form), a, b, offset);
  }

  std::string restriction(const Scope& scope) {
    const std::string a = any_index(scope);
    const std::string b = any_index(scope);
    const char* form = pick({"{0} + {1} <= {2}", "{0} = {1}", "({0} + {1}) mod 2 = 0",
                             "({0} < 2 or {1} > {2})", "{0} != {2}", "2 * {0} >= {1} + {2}"});
    return fmt::format(fmt::runtime(form), a, b, between(1, 12));
  }

  void add_statement(Scope scope) {
    // Only `keys`, the last array, is never written.
    const Array& target = arrays_[below(arrays_.size() - 1)];
    ir::Subscripts subscripts;
    for (int size : target.shape) {
      const std::string subscript = affine(scope);
      scope.constraints.push_back(fmt::format("0 <= {} < {}", subscript, size));
      subscripts.emplace_back(subscript);
    }
    if (!scope.indices.empty() && chance(15)) scope.constraints.push_back(restriction(scope));
    const std::string tuple = fmt::format("S{}[{}]", times_.size(), fmt::join(scope.indices, ", "));
    scope.time.resize(2 * kMaxDepth + 1, "0");
    times_.push_back(fmt::format("{} -> [{}]", tuple, fmt::join(scope.time, ", ")));
    scope.constraints.emplace_back("true");
    statement_ =
        &kernel_.statement(fmt::format("{} : {}", tuple, fmt::join(scope.constraints, " and ")));
    if (!subscripts.empty() && chance(10)) subscripts.back() = key(scope);
    const Value value = update(scope, target, subscripts);
    std::optional<Value> condition;
    if (chance(12)) condition = comparison(scope, target.type);
    statement_->write(target.name, subscripts, value, condition);
  }

  Value update(const Scope& scope, const Array& target, ir::Subscripts subscripts) {
    if (chance(10)) return statement_->constant(target.type, 0);
    const Value fresh = expression(scope, target.type, between(0, 2));
    if (chance(40)) return fresh;
    auto* last = subscripts.empty() ? nullptr : std::get_if<std::string>(&subscripts.back());
    if (last != nullptr && chance(25)) *last += pick({" - 1", " - 1", " - 2", " + 1"});
    const Value old = statement_->read(target.name, subscripts);
    const Value next = statement_->apply(
        pick({OpKind::Add, OpKind::Add, OpKind::Add, OpKind::Sub, OpKind::Max}), {old, fresh});
    if (!chance(10)) return next;
    return statement_->apply(OpKind::Select, {comparison(scope, target.type), next, old});
  }

  Value key(const Scope& scope) {
    const Value word = statement_->read("keys", {affine(scope)});
    return statement_->apply(OpKind::And, {word, statement_->constant(Type::I32, kIndirectMask)});
  }

  Value comparison(const Scope& scope, Type type) {
    const Value left = leaf(scope, type);
    const Value right = statement_->constant(type, between(-2, 2));
    return statement_->apply(pick({OpKind::Lt, OpKind::Le, OpKind::Ne}), {left, right});
  }

  Value leaf(const Scope& scope, Type type) {
    if (chance(12)) return statement_->constant(type, between(-3, 5));
    if (chance(8)) return statement_->cast(statement_->index(affine(scope)), type);
    const Array& source = arrays_[below(arrays_.size())];
    ir::Subscripts subscripts;
    for (std::size_t dim = 0; dim < source.shape.size(); ++dim)
      subscripts.emplace_back(affine(scope));
    if (subscripts.size() == 1 && chance(10)) subscripts[0] = key(scope);
    return statement_->cast(statement_->read(source.name, subscripts), type,
                            chance(15) ? OpKind::UnsignedCast : OpKind::Cast);
  }

  Value expression(const Scope& scope, Type type, int depth) {
    using enum OpKind;
    if (depth == 0) return leaf(scope, type);
    const Value left = expression(scope, type, depth - 1);
    if (chance(8)) return statement_->apply(pick({Neg, Abs}), {left});
    const Value right = leaf(scope, type);
    if (ir::is_float(type) || chance(70)) {
      return statement_->apply(pick({Add, Sub, Mul, Mul, Min}), {left, right});
    }
    return statement_->apply(pick({Xor, Or, Umax, Shl, Lshr, Ashr, Div, Urem}), {left, right});
  }

  std::mt19937_64 random_;
  ir::KernelBuilder kernel_;
  ir::StatementBuilder* statement_ = nullptr;
  std::vector<Array> arrays_;
  std::vector<std::string> times_;
};

}  // namespace

ir::Kernel random_nest(std::uint64_t seed) { return Generator(seed).generate(); }

}  // namespace synapse::driver
