// A synchronous RAM with one read port and one write port. Replace this module with your macro.
//
// The data follow a read by one cycle. The machine ignores them after a cycle with no read, and
// after a read of the word that was written in the same cycle.
module synapse_ram #(
    parameter int Width = 32,
    parameter int Depth = 2,
    parameter int AddressBits = 1
) (
    input  logic                   clk_i,
    input  logic                   read_i,
    input  logic [AddressBits-1:0] read_address_i,
    output logic [Width-1:0]       read_data_o,
    input  logic                   write_i,
    input  logic [AddressBits-1:0] write_address_i,
    input  logic [Width-1:0]       write_data_i
);
  logic [Width-1:0] words_q[Depth];

  always_ff @(posedge clk_i) begin
    if (read_i) read_data_o <= words_q[read_address_i];
    if (write_i) words_q[write_address_i] <= write_data_i;
  end
endmodule
