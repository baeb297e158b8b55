#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/backend/array/buffer.h"
#include "compiler/backend/array/layout.h"
#include "compiler/mapper/encoder.h"

namespace synapse::codegen {

/// Turns one launch's streams into descriptors, and what changes from block to block into launch
/// parameters. It keeps references to its arguments.
class Launcher {
 public:
  /// Refuses streams that need more ranges or parameters than the hardware has.
  static OrRefusal<Launcher> make(const Blocks& blocks, int launch, std::span<const Buffer> buffers,
                                  std::span<const Layout> layouts, const arch::Architecture& arch);
  Launcher(const Blocks& blocks, int launch, std::span<const Buffer> buffers,
           std::span<const Layout> layouts, const arch::Architecture& arch)
      : Launcher(value_or_throw(make(blocks, launch, buffers, layouts, arch))) {}

  const mapper::Encoded& encoded() const { return encoded_; }

  /// Sets the launch registers for a block. `copies` has, by buffer, where its data begins.
  void prepare(Assembler& out, const Indices& indices, std::span<const Value> copies) const;
  void launch(Assembler& out) const;

 private:
  /// A sum of multiples of the loops' lower bounds and of the period's length, and for an address,
  /// the place of the tensor's element 0.
  struct Parameter {
    std::vector<std::int64_t> lowers;
    std::int64_t period = 0;
    int buffer = -1;
    bool operator==(const Parameter&) const = default;
  };

  Launcher(const LaunchShape& shape, std::span<const Buffer> buffers,
           std::span<const Layout> layouts, const arch::Architecture& arch);

  arch::LoopFunction function(const tilearray::Affine& value, const tilearray::Stream& stream,
                              int buffer = -1);
  OrRefusal<void> describe(const tilearray::Node& node, int buffer,
                           arch::StreamDescriptor& descriptor);
  void set_slopes(Assembler& out, bool reset) const;

  const LaunchShape& shape_;
  std::span<const Buffer> buffers_;
  std::span<const Layout> layouts_;
  mapper::Encoded encoded_;
  std::vector<Parameter> parameters_;  ///< From number 1 on.
};

}  // namespace synapse::codegen
