// A memory that reads as zero from one cycle after `clear_i` until an entry is written again.
// A flop for each entry remembers that, so the entries need no reset. An index past the end reads
// zero and writes nothing. Entry n is in bank n modulo `Banks`, and each bank has its own clear.
module synapse_clearable_memory #(
    parameter int Width = 1,
    parameter int Depth = 1,
    parameter int IndexBits = 1,
    parameter int Banks = 1
) (
    input  logic                 clk_i,
    input  logic [Banks-1:0]     clear_i,
    input  logic                 write_i,
    input  logic [IndexBits-1:0] write_index_i,
    input  logic [Width-1:0]     write_data_i,
    input  logic                 read_i,
    input  logic [IndexBits-1:0] read_index_i,
    output logic [Width-1:0]     read_data_o
);
  logic writes, reads;

  assign writes = write_i && 32'(write_index_i) < Depth;
  assign reads  = read_i && 32'(read_index_i) < Depth;

  if (Depth == 1) begin : gen_register
    // On an FPGA a flop's reset is free, and a gate behind each bit is not.
    logic [Width-1:0] entry_q;
    assign read_data_o = reads ? entry_q : '0;
    always_ff @(posedge clk_i) begin
      if (clear_i) entry_q <= '0;
      else if (writes) entry_q <= write_data_i;
    end
  end else begin : gen_entries
    localparam int EntryBits = $clog2(Depth);
    logic [Width-1:0] entries_q[Depth];
    logic [Depth-1:0] written_q;
    logic [EntryBits-1:0] write_entry, read_entry;
    assign write_entry = write_index_i[EntryBits-1:0];
    assign read_entry = read_index_i[EntryBits-1:0];
    assign read_data_o = reads && written_q[read_entry] ? entries_q[read_entry] : '0;
    always_ff @(posedge clk_i) begin
      if (writes) entries_q[write_entry] <= write_data_i;
      written_q <= (written_q | (writes ? Depth'(1) << write_entry : '0))
          & ~{(Depth / Banks){clear_i}};
    end
  end
endmodule
