#include "sim/systemc/machine/waveform.h"

#include "support/error.h"
#include "support/files.h"

namespace synapse::sim::model {
namespace {

/// A VCD names a signal by a number in printable characters.
std::string signal_code(std::size_t number) {
  constexpr int kDigits = '~' - '!' + 1;
  std::string code;
  do {
    code += static_cast<char>('!' + number % kDigits);
    number /= kDigits;
  } while (number != 0);
  return code;
}

}  // namespace

Waveform::Waveform(const std::filesystem::path& path, const arch::Architecture& arch,
                   RunContext& context)
    : path_(path) {
  write_file(path, "");
  out_.open(path);
  out_ << "$timescale 1ns $end\n$scope module synapse $end\n";
  position_ = declare("command", 32);
  issued_ = declare("transfers_issued", 32);
  completed_ = declare("transfers_complete", 32);
  stepping_ = declare("stepping", 1);
  declare("wave", 64);
  declare("slot", 8);
  for (const arch::Tile& tile : arch.tiles()) declare_tile(arch, tile);
  out_ << "$upscope $end\n$enddefinitions $end\n#0\n$dumpvars\n";
  for (const Signal& signal : signals_) out_ << "b0 " << signal.code << '\n';
  out_ << "$end\n";

  ModelOptions& options = context.model;
  options.probe = [this, other = options.probe](const StepSnapshot& step) {
    add_step(step);
    if (other) other(step);
  };
  options.command_probe = [this, other = options.command_probe](Cycles cycle, int position) {
    waiting_.insert({cycle, {position_, position}});
    if (other) other(cycle, position);
  };
  context.transfer_probe = [this](Cycles issued, Cycles complete) {
    waiting_.insert({issued + 1, {issued_, ++tickets_}});
    waiting_.insert({complete, {completed_, tickets_}});
  };
}

int Waveform::declare(std::string_view name, int bits) {
  signals_.push_back({signal_code(signals_.size())});
  const std::string range = bits == 1 ? "" : fmt::format(" [{}:0]", bits - 1);
  out_ << fmt::format("$var wire {} {} {}{} $end\n", bits, signals_.back().code, name, range);
  return static_cast<int>(signals_.size()) - 1;
}

void Waveform::declare_tile(const arch::Architecture& arch, const arch::Tile& tile) {
  std::vector<std::string> words = {"result", "quotient", "stationary", "shadow",
                                    "load0",  "load1",    "stored"};
  for (arch::LinkId link : tile.outputs) {
    const arch::Coord to = arch.tile(arch.link(link).to).at;
    words.push_back(fmt::format("to_{}_{}", to.x, to.y));
  }
  out_ << fmt::format("$scope module tile_{}_{} $end\n", tile.at.x, tile.at.y);
  for (const std::string& word : words) {
    declare(word, 32);
    declare(word + "_predicate", 1);
  }
  out_ << "$upscope $end\n";
}

void Waveform::add_step(const StepSnapshot& step) {
  if (last_step_ != 0 && last_step_ + 1 != step.cycle) {
    waiting_.insert({last_step_ + 1, {stepping_, 0}});
  }
  last_step_ = step.cycle;
  flush(step.cycle);
  int signal = stepping_;
  const auto put = [&](std::uint64_t value) { change(step.cycle, signal++, value); };
  const auto put_word = [&](Word word) {
    put(word.value);
    put(word.predicate);
  };
  put(1);
  put(step.wave);
  put(step.slot);
  for (const TileSnapshot& tile : step.tiles) {
    for (Word word : {tile.result, tile.quotient, tile.stationary, tile.shadow, tile.loaded[0],
                      tile.loaded[1], tile.stored}) {
      put_word(word);
    }
    for (Word word : tile.outputs) put_word(word);
  }
}

void Waveform::flush(Cycles cycle) {
  while (!waiting_.empty() && waiting_.begin()->first <= cycle) {
    const auto [when, what] = *waiting_.begin();
    change(when, what.first, what.second);
    waiting_.erase(waiting_.begin());
  }
}

void Waveform::change(Cycles cycle, int signal, std::uint64_t value) {
  if (signals_[signal].value == value) return;
  signals_[signal].value = value;
  if (cycle > written_) out_ << '#' << cycle << '\n';
  written_ = std::max(written_, cycle);
  out_ << fmt::format("b{:b} {}\n", value, signals_[signal].code);
}

void Waveform::finish(Cycles end) {
  waiting_.insert({last_step_ + 1, {stepping_, 0}});
  flush(end);
  out_ << '#' << std::max(end, written_) + 1 << '\n';
  out_.close();
  if (!out_) throw UserError("cannot write the waveform {}", path_.string());
}

}  // namespace synapse::sim::model
