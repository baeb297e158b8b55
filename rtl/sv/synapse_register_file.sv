// A rotating register file with one read and one write in each step. It is empty between launches.
//
// Its control comes `WordDepth` steps early, which leaves time to rotate the indices and to read.
module synapse_register_file #(
    parameter int Depth = 8
) (
    input  logic                       clk_i,
    input  logic                       busy_i,
    input  logic                       step_i,
    input  logic                       ends_wave_i,
    input  synapse_pkg::file_control_t control_i,
    input  synapse_pkg::word_t         write_i,
    output synapse_pkg::word_t         read_o
);
  localparam int Bits = $clog2(Depth) + 1;
  localparam logic [Bits-1:0] Cells = Bits'(Depth);

  logic [Bits-1:0] rotation_q, write_sum, read_sum, write_index, read_index;
  logic has_source, writes, reads;
  synapse_pkg::word_t held;

  assign write_sum = Bits'(control_i.write_index) + rotation_q;
  assign read_sum = Bits'(control_i.read_index) + rotation_q;
  assign has_source =
      control_i.write != synapse_pkg::SourceNone && 32'(control_i.write) < synapse_pkg::Sources;

  always_ff @(posedge clk_i) begin
    if (!busy_i) rotation_q <= '0;
    else if (step_i && ends_wave_i) rotation_q <=
        rotation_q == Cells - 1'b1 ? '0 : rotation_q + 1'b1;
  end

  synapse_stage #(.Width(1 + Bits), .Depth(synapse_pkg::WordDepth)) u_write (
      .clk_i, .enable_i(step_i),
      .data_i({has_source && 32'(control_i.write_index) < Depth,
               write_sum < Cells ? write_sum : write_sum - Cells}),
      .data_o({writes, write_index})
  );

  assign reads = 32'(control_i.read_index) < Depth;
  assign read_index = read_sum < Cells ? read_sum : read_sum - Cells;

  synapse_clearable_memory #(
      .Width(synapse_pkg::WordBits), .Depth(Depth), .IndexBits(Bits)
  ) u_cells (
      .clk_i, .clear_i(!busy_i), .write_i(step_i && writes), .write_index_i(write_index),
      .write_data_i(write_i), .read_i(reads), .read_index_i(read_index), .read_data_o(held)
  );

  if (synapse_pkg::WordDepth > 0) begin : gen_read_ahead
    always_ff @(posedge clk_i) begin
      if (step_i) read_o <= reads && writes && read_index == write_index ? write_i : held;
    end
  end else begin : gen_read_at_once
    assign read_o = held;
  end
endmodule
