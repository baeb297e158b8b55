#include "compiler/backend/array/listed.h"

#include <algorithm>
#include <bit>

#include "compiler/backend/array/transfer.h"
#include "compiler/ir/isl/affine.h"

namespace synapse::codegen {
namespace {

/// The row-major offsets that a stream visits in a launch.
struct Stretch {
  Formula first;
  Formula count;
};

Stretch stretch_of(const tilearray::Program& program, const tilearray::Stream& stream,
                   const isl::set& iterations) {
  const ir::Shape& shape = program.tensors[stream.tensor].shape;
  tilearray::Affine offset;
  for (std::size_t dim = 0; dim < shape.size(); ++dim)
    offset = add_scaled(stream.subscripts[dim], offset, shape[dim]);
  const isl::set offsets = iterations.apply(to_isl(offset, iterations.space()).as_map());
  const isl::pw_aff first = poly::least(offsets, 0);
  return {Formula(first), Formula(poly::greatest(offsets, 0).sub(first).add_constant(1))};
}

/// Calls `body` with the start and the length of each part.
void in_parts(Assembler& out, const Value& count, std::int64_t size,
              const std::function<void(const Value&, const Value&)>& body) {
  const Value parts = size == 1 ? count : out.apply(arch::CommandKind::Div, count + size - 1, size);
  out.for_each(0, parts, [&](const Value& part) {
    const Value start = part * size;
    body(start, out.min(count - start, size));
  });
}

/// The list goes with the first of the DMA's loops, so none may be dropped or joined.
void emit_runs(Assembler& out, arch::CommandKind kind, const Value& main, const Value& local,
               const Value& length, const Value& runs, std::int64_t pitch, arch::BankGroup banks) {
  issue_transfer(out, {kind, main, local, banks, {{length, 1, 1}, {runs, 0, pitch}}});
}

}  // namespace

OrRefusal<void> try_emit_listed(ImageWriter& writer, const Launch& launch, const isl::set& context,
                                const Indices& indices) {
  using enum arch::CommandKind;
  const isl::set iterations = launch.iterations.intersect_params(context);
  if (iterations.is_empty()) return {};
  const tilearray::Program& program = launch.mapped->program;
  const bool gathers = is_indexed(program.nodes[1]);
  const tilearray::Stream& list = program.nodes[0].stream;
  const tilearray::Stream& table = program.nodes[gathers ? 1 : 2].stream;
  const tilearray::Stream& values = program.nodes[gathers ? 2 : 1].stream;

  const arch::Architecture& arch = writer.arch();
  const arch::BankGroup banks{.log2_size = std::countr_zero(static_cast<unsigned>(arch.banks())),
                              .element = writer.element_of(program.tensors[table.tensor])};
  const std::int64_t pitch = ir::element_count(program.tensors[values.tensor].shape) /
                             ir::element_count(program.tensors[list.tensor].shape);
  const std::int64_t room = std::int64_t{arch.banks()} * arch.bank_rows() / pitch;
  const std::int64_t batch = std::min<std::int64_t>(room, arch::kDmaListEntries);
  if (batch == 0)
    return refuse("the scratchpad cannot hold a row of {}", program.tensors[table.tensor].name);

  Assembler& out = writer.assembler();
  const auto place = [&](const tilearray::Stream& stream, const Stretch& stretch) {
    const tilearray::Tensor& tensor = program.tensors[stream.tensor];
    return std::int64_t{writer.address_of(tensor.name)} * parts_in_word(writer.element_of(tensor)) +
           stretch.first.evaluate(out, indices);
  };
  out.when(test(out, iterations.params(), context, indices), [&] {
    const Stretch entries = stretch_of(program, list, iterations);
    const Stretch run = stretch_of(program, table, iterations);
    const Value list_at = place(list, entries);
    const Value table_at = place(table, run);
    const Value values_at = place(values, stretch_of(program, values, iterations));
    const Value length = run.count.evaluate(out, indices);
    const auto block = [&](const Value& first, const Value& count) {
      const Transfer whole{gathers ? Store : Load,
                           values_at + first * pitch,
                           0,
                           banks,
                           {{length, 1, 1}, {count, pitch, pitch}}};
      if (!gathers) emit_transfer(out, whole);
      in_parts(out, count, batch, [&](const Value& start, const Value& runs) {
        emit_transfer(out, {List, list_at + first + start, 0, {}, {{runs, 1, 1}}});
        emit_runs(out, gathers ? Gather : Scatter, table_at, start * pitch, length, runs, pitch,
                  banks);
      });
      if (gathers) emit_transfer(out, whole);
    };
    in_parts(out, entries.count.evaluate(out, indices), room / batch * batch, block);
  });
  if (out.refusal()) return tl::unexpected(*out.refusal());
  return {};
}

}  // namespace synapse::codegen
