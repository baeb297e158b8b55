#include "compiler/ir/interpreter/runner.h"

#include <algorithm>
#include <cstring>

#include "compiler/ir/access.h"
#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::ir::interpreter {
namespace {

constexpr std::int64_t kPadding = -1;  // An affine subscript is outside the buffer.
constexpr std::int64_t kStray = -2;    // An indirect one is.

/// Row-major strides, but with the dimension `last` moved to the end.
Shape strides_of(const Shape& shape, int last) {
  Shape strides(shape.size(), 1);
  std::int64_t stride = shape.empty() ? 1 : shape[last];
  for (int dim = static_cast<int>(shape.size()) - 1; dim >= 0; --dim) {
    if (dim != last) strides[dim] = std::exchange(stride, stride * shape[dim]);
  }
  return strides;
}

std::byte* transposed(Storage& storage, int dim) {
  const auto& [type, shape, data] = storage.view;
  std::vector<std::byte>& copy = storage.transposed[dim];
  if (!copy.empty()) return copy.data();
  const std::int64_t size = byte_size(type);
  const std::int64_t rows = shape[dim];
  const std::int64_t columns = element_count({shape.begin() + dim + 1, shape.end()});
  const std::int64_t count = element_count(shape);
  copy.resize(count * size);
  for (std::int64_t plane = 0; plane < count; plane += rows * columns) {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t column = 0; column < columns; ++column) {
        std::memcpy(&copy[(plane + column * rows + row) * size],
                    data + (plane + row * columns + column) * size, size);
      }
    }
  }
  return copy.data();
}

bool overlap(const Places& a, const Places& b, int count) {
  const auto low = [&](const Places& places) { return std::min(places[0], places[count - 1]); };
  const auto high = [&](const Places& places) { return std::max(places[0], places[count - 1]); };
  return low(a) <= high(b) && low(b) <= high(a);
}

int uses(const Statement& statement, int value) {
  const auto in = [&](const Access& access) {
    return std::ranges::count(access.subscripts, value, &Subscript::op);
  };
  std::int64_t count = in(statement.target);
  for (const Op& op : statement.ops)
    count += std::ranges::count(op.operands, value) + in(op.access);
  return static_cast<int>(count);
}

}  // namespace

Runner::Runner(const Kernel& kernel, const Site& site, std::vector<Storage>& storage, int counter,
               std::int64_t step, bool keep_errors, Watcher* watcher, bool lenient)
    : kernel_(kernel),
      site_(site),
      statement_(*site.statement),
      counter_(counter),
      step_(step),
      values_(statement_.ops.size()),
      errors_(keep_errors ? statement_.ops.size() : 0),
      reads_(statement_.ops.size()),
      target_(cursor(statement_.target, site.target, storage[statement_.target.buffer])),
      watcher_(watcher),
      lenient_(lenient) {
  for (int at = 0; at < std::ssize(statement_.ops); ++at) {
    const Op& op = statement_.ops[at];
    prepare_step(at, keep_errors);
    watched_.push_back(static_cast<char>(watcher != nullptr && watcher->watches(at)));
    if (op.kind != OpKind::Read) continue;
    reads_[at] = cursor(op.access, site.ops[at], storage[op.access.buffer]);
    reads_[at].is_target = same_element(op.access, statement_.target);
    if (op.access.buffer == statement_.target.buffer) own_reads_.push_back(at);
  }
  find_reduction();
}

Runner::Cursor Runner::cursor(const Access& access, const std::vector<Expr>& subscripts,
                              Storage& storage) const {
  Cursor cursor{&access, &subscripts, &storage, storage.view.data};
  cursor.offsets.resize(kLanes);
  if (is_affine(access)) cursor.slopes.emplace();
  int last = static_cast<int>(subscripts.size()) - 1;
  for (int dim = 0; dim < std::ssize(subscripts) && cursor.slopes; ++dim) {
    const std::optional<std::int64_t> slope = subscripts[dim].slope(counter_);
    if (!slope) {
      cursor.slopes.reset();
      break;
    }
    cursor.slopes->push_back(*slope * step_);
    // Walking down a column misses the cache at every step, so a transposed copy is read.
    if (*slope != 0 && !storage.written) last = dim;
  }
  if (last != std::ssize(subscripts) - 1) cursor.data = transposed(storage, last);
  cursor.strides = strides_of(storage.view.shape, last);
  return cursor;
}

void Runner::prepare_step(int at, bool keep_errors) {
  const Op& op = statement_.ops[at];
  Step step{.kind = op.kind, .type = op.type, .operand_type = op.type, .result = &values_[at]};
  for (int operand = 0; operand < std::ssize(op.operands); ++operand) {
    step.operand_type = statement_.ops[op.operands[operand]].type;
    step.operands[operand] = &values_[op.operands[operand]];
    if (keep_errors) step.operand_errors[operand] = &errors_[op.operands[operand]];
  }
  if (keep_errors) step.errors = &errors_[at];
  steps_.push_back(step);
  if (op.kind != OpKind::Constant) return;
  if (is_float(op.type)) return fill_real(values_[at], op.type, op.real);
  set_integers(values_[at], op.type, Shape(kLanes, op.integer).data(), kLanes);
}

void Runner::find_reduction() {
  const Op& value = statement_.ops[statement_.value];
  if (statement_.condition || !folds(value.kind) || uses(statement_, statement_.value) > 0) return;
  for (int operand : {0, 1}) {
    const int source = value.operands[operand];
    if (reads_[source].is_target && uses(statement_, source) == 1) total_ = operand;
  }
}

bool Runner::locate_strided(Cursor& cursor, const Counters& counters, int count) const {
  if (!cursor.slopes) return false;
  cursor.places = {};
  for (std::size_t dim = 0; dim < cursor.strides.size(); ++dim) {
    const std::int64_t slope = (*cursor.slopes)[dim];
    const std::int64_t first = (*cursor.subscripts)[dim].at(counters);
    const std::int64_t last = first + slope * (count - 1);
    if (std::min(first, last) < 0 || std::max(first, last) >= cursor.storage->view.shape[dim]) {
      return false;
    }
    cursor.places.first += first * cursor.strides[dim];
    cursor.places.stride += slope * cursor.strides[dim];
  }
  return true;
}

void Runner::locate(Cursor& cursor, Counters& counters, int count) {
  if (locate_strided(cursor, counters, count)) return;
  cursor.places = {.offsets = cursor.offsets.data()};
  for (int lane = 0; lane < count; ++lane, counters[counter_] += step_) {
    std::int64_t offset = 0;
    std::int64_t outside = 0;
    for (std::size_t dim = 0; dim < cursor.strides.size(); ++dim) {
      const Subscript& subscript = cursor.access->subscripts[dim];
      const std::int64_t at =
          subscript.affine ? (*cursor.subscripts)[dim].at(counters)
                           : integer_at(values_[subscript.op], steps_[subscript.op].type, lane);
      if (at >= 0 && at < cursor.storage->view.shape[dim]) {
        offset += at * cursor.strides[dim];
      } else if (outside != kPadding) {
        outside = subscript.affine ? kPadding : kStray;
      }
    }
    strayed_ = strayed_ || outside == kStray;
    cursor.offsets[lane] = outside != 0 ? outside : offset;
  }
  counters[counter_] -= count * step_;
}

/// Whether no instance reads what an earlier one writes, a reduction's total apart.
bool Runner::independent(const Counters& counters, int count) {
  if (own_reads_.empty()) return true;
  if (!locate_strided(target_, counters, count)) return false;
  return std::ranges::all_of(own_reads_, [&](int at) {
    Cursor& read = reads_[at];
    if (!read.is_target) {
      return locate_strided(read, counters, count) && !overlap(read.places, target_.places, count);
    }
    return target_.places.stride != 0 ||
           (total_ && statement_.ops[statement_.value].operands[*total_] == at);
  });
}

void Runner::read(int at, Counters& counters, int count) {
  Cursor& cursor = reads_[at];
  locate(cursor, counters, count);
  if (watched_[at] != 0) watcher_->before_read(at, cursor.places, count);
  load(values_[at], steps_[at].type, cursor.data, cursor.places, count);
  if (cursor.storage->errors.empty()) return;
  for (int lane = 0; lane < count; ++lane) {
    errors_[at][lane] = cursor.places[lane] < 0 ? 0 : cursor.storage->errors[cursor.places[lane]];
  }
}

void Runner::index(int at, Counters& counters, int count) {
  std::int64_t values[kLanes];
  for (int lane = 0; lane < count; ++lane, counters[counter_] += step_) {
    values[lane] = site_.ops[at][0].at(counters);
  }
  counters[counter_] -= count * step_;
  set_integers(values_[at], steps_[at].type, values, count);
}

void Runner::evaluate(Counters& counters, int count, bool reduce) {
  strayed_ = false;
  for (int at = 0; at < std::ssize(steps_); ++at) {
    const Step& step = steps_[at];
    if (step.kind == OpKind::Read) {
      read(at, counters, reduce && reads_[at].is_target ? 1 : count);
    } else if (step.kind == OpKind::Index) {
      index(at, counters, count);
    } else if (reduce && at == statement_.value) {
      fold(step, *total_, count);
    } else if (step.kind != OpKind::Constant) {
      apply(step, count);
      if (step.errors != nullptr) propagate_errors(step, count);
      if (watched_[at] != 0) watcher_->after_step(at, step, count);
    }
  }
  for (int lane = 0; strayed_ && !lenient_ && lane < count; ++lane) check_reads(lane);
  write(counters, count, reduce);
}

/// A stray read is harmless if a select, a logical operation or the condition discards its value.
void Runner::check_reads(int lane) const {
  std::vector<int> culprits;  // For each operation, a stray read that it depends on, or -1.
  const auto holds = [&](int op) { return values_[op].i32[lane] != 0; };
  const auto through = [&](const Access& access) {
    int found = -1;
    for (const Subscript& s : access.subscripts) {
      if (!s.affine) found = std::max(found, culprits[s.op]);
    }
    return found;
  };
  for (int at = 0; at < std::ssize(steps_); ++at) {
    const Op& op = statement_.ops[at];
    int culprit = through(op.access);
    const Places& places = reads_[at].places;
    if (culprit < 0 && places.offsets != nullptr && places[lane] == kStray) culprit = at;
    for (int operand : op.operands) culprit = std::max(culprit, culprits[operand]);
    if (op.kind == OpKind::Select && culprits[op.operands[0]] < 0) {
      culprit = culprits[op.operands[holds(op.operands[0]) ? 1 : 2]];
    } else if (op.type == Type::I1 && (op.kind == OpKind::And || op.kind == OpKind::Or)) {
      for (int operand : op.operands) {
        if (culprits[operand] < 0 && holds(operand) == (op.kind == OpKind::Or)) culprit = -1;
      }
    }
    culprits.push_back(culprit);
  }
  int culprit = statement_.condition ? culprits[*statement_.condition] : -1;
  if (culprit < 0 && (!statement_.condition || holds(*statement_.condition))) {
    culprit = std::max(culprits[statement_.value], through(statement_.target));
  }
  if (culprit >= 0) refuse(reads_[culprit], lane, "reads");
}

void Runner::refuse(const Cursor& cursor, int lane, std::string_view verb) const {
  const std::string& buffer = kernel_.buffers[cursor.access->buffer].name;
  for (std::size_t dim = 0; dim < cursor.strides.size(); ++dim) {
    const Subscript& subscript = cursor.access->subscripts[dim];
    if (subscript.affine) continue;
    const std::int64_t at = integer_at(values_[subscript.op], steps_[subscript.op].type, lane);
    const std::int64_t size = cursor.storage->view.shape[dim];
    if (at >= 0 && at < size) continue;
    throw UserError(
        "statement {} {} outside {}: subscript {} comes from the data and is {}, but must lie in "
        "0..{}",
        statement_.name, verb, buffer, dim, at, size - 1);
  }
  throw UserError("statement {} {} outside {}", statement_.name, verb, buffer);
}

void Runner::write(Counters& counters, int instances, bool folded) {
  const int count = folded ? 1 : instances;
  locate(target_, counters, count);
  if (statement_.condition || target_.places.offsets != nullptr) {
    for (int lane = 0; lane < count; ++lane) {
      const bool wanted = !statement_.condition || values_[*statement_.condition].i32[lane] != 0;
      if (wanted && target_.places[lane] < 0 && !lenient_) refuse(target_, lane, "writes");
      target_.offsets[lane] = wanted ? target_.places[lane] : kPadding;
    }
    target_.places.offsets = target_.offsets.data();
  }
  const Places& places = target_.places;
  if (watcher_ != nullptr) watcher_->before_write({values_, instances, folded, places});
  store(values_[statement_.value], steps_[statement_.value].type, target_.data, places, count);
  std::vector<double>& errors = target_.storage->errors;
  for (int lane = 0; !errors.empty() && lane < count; ++lane) {
    if (places[lane] >= 0) errors[places[lane]] = errors_[statement_.value][lane];
  }
}

void Runner::run(Counters& counters, int count) {
  if (count > 1 && independent(counters, count)) {
    return evaluate(counters, count, total_ && target_.places.stride == 0);
  }
  for (int lane = 0; lane < count; ++lane, counters[counter_] += step_)
    evaluate(counters, 1, false);
  counters[counter_] -= count * step_;
}

}  // namespace synapse::ir::interpreter
