// The entries that a gather or a scatter adds to the addresses of its runs.
//
// Bit 0 of each pair is for the walker that offers beats, and bit 1 for the one that follows the
// answers. That one needs only an element's place in its word.
module synapse_dma_list (
    input  logic         clk_i,
    input  logic         rst_ni,
    input  logic         write_i,
    input  logic [31:0]  address_i,
    input  logic [255:0] row_i,
    input  logic [1:0]   run_ends_i,
    input  logic [1:0]   transfer_ends_i,
    output logic [31:0]  offered_o,
    output logic [1:0]   answered_o
);
  localparam int Entries = synapse_pkg::DmaListEntries;
  localparam int Bits = $clog2(Entries);

  logic [Entries*32-1:0] entries;
  logic [63:0] current;

  for (genvar row = 0; row < Entries / 8; row++) begin : gen_row
    localparam logic [Bits-4:0] Row = (Bits - 3)'(row);
    logic [255:0] row_q;
    assign entries[row*256+:256] = row_q;
    always_ff @(posedge clk_i) begin
      if (write_i && address_i[Bits-1:3] == Row) row_q <= row_i;
    end
  end

  for (genvar walker = 0; walker < 2; walker++) begin : gen_walker
    logic [Bits-1:0] next_q;
    logic [31:0] entry_q;
    assign current[walker*32+:32] = entry_q;
    always_ff @(posedge clk_i) begin
      if (!rst_ni || run_ends_i[walker] && transfer_ends_i[walker]) next_q <= Bits'(1);
      else if (run_ends_i[walker]) next_q <= next_q + 1'b1;

      if (run_ends_i[walker] && !transfer_ends_i[walker]) entry_q <= entries[32'(next_q)*32+:32];
      else if (run_ends_i[walker] || next_q == Bits'(1)) entry_q <= entries[31:0];
    end
  end

  assign {answered_o, offered_o} = current[33:0];

  logic unused_bits;
  assign unused_bits = ^{address_i, current[63:34]};
endmodule
